# Built only when named: its kernels take minutes to compile, and some of them spill registers.
warpfit_sources(sources .)
add_executable(warpfit-tune EXCLUDE_FROM_ALL ${sources}
               ${PROJECT_SOURCE_DIR}/kernels/gram/add_partials.cu
               ${PROJECT_SOURCE_DIR}/kernels/gram/fma.cu)
target_include_directories(warpfit-tune PRIVATE ${PROJECT_SOURCE_DIR} ..)
target_link_libraries(warpfit-tune PRIVATE warpfit_bench_kernels)
target_compile_options(warpfit-tune PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--disable-warnings>)

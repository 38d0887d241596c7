find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Threads REQUIRED)

add_library(warpfit_bench_headers INTERFACE)
target_include_directories(warpfit_bench_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/kernels)

# All of the benchmark but the way to the GPU, which the emulated one replaces.
warpfit_sources(sources . workloads)
list(FILTER sources EXCLUDE REGEX "/(main|load_gpu_machine)\\.cpp$")
add_library(warpfit_bench_core STATIC ${sources})
target_link_libraries(warpfit_bench_core PUBLIC warpfit_bench_headers
                      PRIVATE fmt::fmt hwy::hwy nlohmann_json::nlohmann_json Threads::Threads)
add_library(warpfit_bench_main OBJECT main.cpp)
target_link_libraries(warpfit_bench_main PRIVATE warpfit_bench_headers CLI11::CLI11)
# Nothing here is timed, and optimising the libraries' templates would triple the build time.
warpfit_sources(kinds workloads)
list(FILTER kinds EXCLUDE REGEX "_data\\.cpp$")
set_source_files_properties(main.cpp peer.cpp report.cpp runner.cpp selection.cpp ${kinds}
                            PROPERTIES COMPILE_OPTIONS -O0)

add_executable(warpfit-bench load_gpu_machine.cpp)
target_link_libraries(warpfit-bench PRIVATE warpfit_bench_main warpfit_bench_core warpfit
                                            ${CMAKE_DL_LIBS})

file(GLOB scripts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS peers/*.py)
foreach(script IN LISTS scripts)
  configure_file(${script} ${PROJECT_BINARY_DIR}/share/warpfit/${script} COPYONLY)
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/examples/auto-mpg.csv ${PROJECT_BINARY_DIR}/share/warpfit/
               COPYONLY)

if(TARGET warpfit_mpi)
  add_executable(warpfit-bench-mpi distributed/mpi.cpp)
  target_link_libraries(warpfit-bench-mpi PRIVATE warpfit::mpi)
endif()
if(WARPFIT_HAVE_CUDA)
  add_subdirectory(cuda)
  add_subdirectory(tune)
  add_dependencies(warpfit-bench warpfit_bench_cuda warpfit-bench-cublas)
endif()
if(WARPFIT_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/bench tests)
endif()

find_package(GTest REQUIRED)

warpfit_test(bench_test LABEL cpu SOURCES checks_test.cpp peer_test.cpp targets_test.cpp
             LIBRARIES warpfit_bench_core warpfit)

add_test(NAME cpu.bench.EveryCaseIsRight COMMAND warpfit-bench --tiny --peers none)
set_tests_properties(cpu.bench.EveryCaseIsRight PROPERTIES LABELS cpu)

add_test(NAME cpu.bench.Scripts COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/scripts_test.py)
set_tests_properties(cpu.bench.Scripts PROPERTIES LABELS cpu SKIP_RETURN_CODE 77
                     ENVIRONMENT WARPFIT_BENCH=$<TARGET_FILE:warpfit-bench>)

if(WARPFIT_HAVE_CUDA)
  add_executable(warpfit-bench-emulated link_gpu_machine.cpp)
  warpfit_emulate_sources(warpfit-bench-emulated ${PROJECT_SOURCE_DIR}/bench/cuda/gpu_machine.cpp
                          ${PROJECT_SOURCE_DIR}/bench/cuda/kernels.cu)
  target_link_libraries(warpfit-bench-emulated PRIVATE warpfit_bench_main warpfit_bench_core
                                                       warpfit_emulated)
  function(emulated_bench name filter)
    add_test(NAME emulated.bench.${name} COMMAND warpfit-bench-emulated --device cuda --tiny
                                                 --peers none --filter ${filter})
    set_tests_properties(emulated.bench.${name} PROPERTIES LABELS emulated)
  endfunction()
  emulated_bench(host "^(cold|fit/pinned|fit/host)")
  emulated_bench(predict "^predict")
  emulated_bench(inference "^(aliased|errors)")
  emulated_bench(variants "^(weighted|dropped|powers|ridge|hc|cluster|hac)")
  emulated_bench(estimators "^(median|huber|lasso|two-stage)")
  emulated_bench(training "^(gd-step/.*x16$|gd-b|mlp)")
  emulated_bench(narrow "^fit/device/.*x[12]?[0-9]?[0-9]([+].*)?$")
  # The time grows with the cube of the width, so each of the widest runs in one form only.
  emulated_bench(wide "^fit/device/(f64/row/.*x512|f64/col/.*x777)$")
  emulated_bench(widest "^fit/device/f32/row/.*x1024$")

  warpfit_sources(tune_sources ${PROJECT_SOURCE_DIR}/bench/tune)
  add_executable(warpfit-tune-emulated)
  warpfit_emulate_sources(warpfit-tune-emulated ${tune_sources}
                          ${PROJECT_SOURCE_DIR}/bench/cuda/kernels.cu)
  target_link_libraries(warpfit-tune-emulated PRIVATE warpfit_bench_headers warpfit_emulated)
  add_test(NAME emulated.bench.tune COMMAND warpfit-tune-emulated 0.0001)
  set_tests_properties(emulated.bench.tune PROPERTIES LABELS emulated)
endif()

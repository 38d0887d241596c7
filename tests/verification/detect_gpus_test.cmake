# usage: cmake -P detect_gpus_test.cmake, in a directory where it may create a mock nvidia-smi.
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/detect_gpus.cmake)
set(mock_directory ${CMAKE_CURRENT_BINARY_DIR}/mock-nvidia-smi)
set(ENV{PATH} ${mock_directory})

function(expect_architectures script expected)
  file(WRITE ${mock_directory}/nvidia-smi "#!/bin/sh\n${script}\n")
  file(CHMOD ${mock_directory}/nvidia-smi PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  warpfit_detect_architectures(actual)
  if(NOT "${actual}" STREQUAL "${expected}")
    message(SEND_ERROR "`${script}` gives '${actual}'; expected '${expected}'")
  endif()
endfunction()

expect_architectures("echo 6.1; echo 8.9; echo 12.0; echo 8.9" "89;120")
expect_architectures("echo 7.0" "")
expect_architectures("echo NVML library version: 580.9; exit 18" "")

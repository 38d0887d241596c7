# Finds nvcc and the toolkit, and sets WARPFIT_HAVE_CUDA. Without them the build is CPU-only.

set(WARPFIT_HAVE_CUDA OFF)
if(WARPFIT_CUDA)
  find_package(CUDAToolkit 13.0 QUIET)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cusolver)
    set(WARPFIT_HAVE_CUDA ON)
  endif()
endif()
if(NOT WARPFIT_HAVE_CUDA)
  message(STATUS "warpfit: building for the CPU alone (the CUDA backend needs CUDA Toolkit 13)")
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
# The GPUs of this machine that CUDA 13 supports. With none, sm_90; or, as a wheel may run
# anywhere, every GPU.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  include(${CMAKE_CURRENT_LIST_DIR}/detect_gpus.cmake)
  warpfit_detect_architectures(architectures)
  if(NOT architectures AND SKBUILD)
    set(architectures 75-real 80-real 86-real 89-real 90 100-real 120)
  elseif(NOT architectures)
    set(architectures 90)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures")
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)
warpfit_optimise_by_default(CUDA)

# CMake 3.25 does not know that CUDA 13 takes C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)

# Where an installed CUDA module looks for CUDA's libraries, after LD_LIBRARY_PATH.
set(WARPFIT_CUDA_LIBRARY_DIRS ${CUDAToolkit_LIBRARY_DIR} /usr/local/cuda/lib64)

# The library loads only a module that was built from the same interface headers.
execute_process(COMMAND ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER}
                        sh ${CMAKE_CURRENT_LIST_DIR}/hash-cuda-interface ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE header_hashes COMMAND_ERROR_IS_FATAL ANY)
string(SHA256 WARPFIT_CUDA_INTERFACE "${header_hashes}")
string(REGEX MATCHALL "[^ ]+[.]hpp" interface_headers "${header_hashes}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${interface_headers})

# The CUDA backend: a module that the library loads on first use.
warpfit_sources(sources RECURSE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/kernels)
add_library(warpfit_cuda SHARED ${sources})
target_include_directories(warpfit_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(warpfit_cuda PRIVATE warpfit_internal CUDA::cudart CUDA::cublas CUDA::cusolver)
target_link_options(warpfit_cuda PRIVATE LINKER:--no-undefined)
warpfit_limit_exports(warpfit_cuda)

list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
set_property(SOURCE module.cpp PROPERTY COMPILE_DEFINITIONS
             WARPFIT_CUDA_INTERFACE="${WARPFIT_CUDA_INTERFACE}"
             WARPFIT_CUDA_ARCHITECTURES="${architectures}")

# Exact float32 roots and quotients branch on zeros, which would double the time of a small Adam
# step. These are within 2 units in the last place; float64 is not affected.
file(GLOB training_kernels ${PROJECT_SOURCE_DIR}/kernels/training/*.cu)
set_source_files_properties(${training_kernels} PROPERTIES
                            COMPILE_OPTIONS "--prec-div=false;--prec-sqrt=false")

# Nothing links the module, so a parent project that builds only its own target would lack it.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_dependencies(warpfit warpfit_cuda)
endif()

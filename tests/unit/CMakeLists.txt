file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
find_package(hwy REQUIRED)
find_package(rapidcheck REQUIRED)

# Linked to the library's objects, so that tests reach the backend as well as the public API.
warpfit_test(warpfit-unit-tests LABEL cpu
             SOURCES ${sources} ${PROJECT_SOURCE_DIR}/host/runtime/load_cuda_module.cpp
             LIBRARIES warpfit_core warpfit_public_calls hwy::hwy rapidcheck ${CMAKE_DL_LIBS})
target_compile_definitions(warpfit-unit-tests PRIVATE WARPFIT_CUDA_MODULE="")

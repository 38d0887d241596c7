# The headers that the library's own code, and its tests, may include.
add_library(warpfit_internal INTERFACE)
target_include_directories(warpfit_internal INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                      ${CMAKE_CURRENT_SOURCE_DIR})

# All of the library but the way to the CUDA module, which the emulated tests replace.
warpfit_sources(core_sources RECURSE base batched cpu estimators inference io least_squares linalg
                runtime summary training)
list(FILTER core_sources EXCLUDE REGEX "/load_cuda_module[.]cpp$")
add_library(warpfit_core OBJECT ${core_sources})
target_link_libraries(warpfit_core PUBLIC warpfit_internal
                      PRIVATE Eigen3::Eigen fmt::fmt hwy::hwy nlohmann_json::nlohmann_json
                              Threads::Threads ZLIB::ZLIB)
warpfit_group_by_directory(warpfit_core)

add_library(warpfit SHARED runtime/load_cuda_module.cpp)
add_library(warpfit::warpfit ALIAS warpfit)
target_include_directories(warpfit PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(warpfit INTERFACE cxx_std_20)
target_compile_definitions(warpfit PRIVATE
                           WARPFIT_CUDA_MODULE="$<$<BOOL:${WARPFIT_HAVE_CUDA}>:libwarpfit_cuda.so>")
target_link_libraries(warpfit PRIVATE warpfit_core ${CMAKE_DL_LIBS})
warpfit_limit_exports(warpfit)
# Until 1.0, each minor version has its own ABI. A wheel cannot hold the link that this needs.
if(NOT SKBUILD)
  set_target_properties(warpfit PROPERTIES
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

if(WARPFIT_HAVE_CUDA)
  target_compile_definitions(warpfit PRIVATE WARPFIT_CUDA_INTERFACE="${WARPFIT_CUDA_INTERFACE}")
  add_subdirectory(cuda)
endif()
if(WARPFIT_CLI)
  add_subdirectory(cli)
endif()
if(WARPFIT_MPI AND MPI_CXX_FOUND)
  add_subdirectory(mpi)
endif()
if(WARPFIT_PYTHON_PACKAGE)
  add_subdirectory(python)
endif()

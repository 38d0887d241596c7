# The Python package. Its extension uses nanobind's split mode, so one build serves Python 3.11 on.

if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir ERROR_QUIET
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_package(nanobind 3.1 CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  message(STATUS "warpfit: no Python package (it needs Python's headers and nanobind 3.1)")
  return()
endif()

warpfit_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
nanobind_add_module(warpfit_python BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.11
                    NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(warpfit_python PRIVATE warpfit)
set_source_files_properties(module.cpp PROPERTIES COMPILE_DEFINITIONS
                                                  WARPFIT_VERSION="${PROJECT_VERSION}")

# Makes `target` the extension of a package in the build tree, for PYTHONPATH=BUILD/directory.
function(warpfit_python_package target directory)
  set(package ${PROJECT_BINARY_DIR}/${directory}/warpfit)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so
                                             LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB files CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/warpfit/*.*)
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
  endforeach()
endfunction()

warpfit_python_package(warpfit_python python)

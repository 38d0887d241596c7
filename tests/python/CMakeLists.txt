# pytest, on the package in BUILD/directory.
function(python_test label name directory)
  add_test(NAME ${label}.python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${label}.python.${name} PROPERTIES LABELS ${label}
                       ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/${directory})
endfunction()

python_test(cpu Package python)

if(TARGET warpfit_emulated)
  add_library(warpfit_python_emulated MODULE emulated_memory.cpp $<TARGET_OBJECTS:warpfit_python>)
  target_link_libraries(warpfit_python_emulated PRIVATE warpfit_emulated)
  warpfit_python_package(warpfit_python_emulated python-emulated)
  python_test(emulated DLPack python-emulated dlpack_test.py --libraries emulated)
endif()

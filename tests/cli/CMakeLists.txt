# Tests that run `program` as a user would.
function(warpfit_cli_test name label program)
  warpfit_test(${name} LABEL ${label} SOURCES ${ARGN}
               LIBRARIES warpfit_cli_harness warpfit)
  add_dependencies(${name} ${program})
endfunction()

find_package(nlohmann_json 3.10 REQUIRED)
add_library(warpfit_cli_harness OBJECT harness.cpp)
target_include_directories(warpfit_cli_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests
                                                      ${PROJECT_SOURCE_DIR}/host/cli
                                                      ${PROJECT_SOURCE_DIR}/host
                                                      ${PROJECT_SOURCE_DIR}/host)
target_link_libraries(warpfit_cli_harness PUBLIC GTest::gmock nlohmann_json::nlohmann_json)
# The tests only wait for the program, so optimising them would only slow the build.
target_compile_options(warpfit_cli_harness PUBLIC -O0)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/emulated_test.cpp$")
warpfit_cli_test(warpfit-cli-tests cpu warpfit_program ${sources}
                 ${PROJECT_SOURCE_DIR}/host/cli/fit/verify.cpp)

if(TARGET warpfit_emulated)
  add_executable(warpfit-emulated)
  target_link_libraries(warpfit-emulated PRIVATE warpfit_cli warpfit_emulated)
  warpfit_cli_test(warpfit-cli-emulated-tests emulated warpfit-emulated emulated_test.cpp)
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

set(WARPFIT_TEST_FILES "." CACHE STRING "Build only the test files whose paths match this pattern")

# Only this file is compiled with a path of the checkout, so that checkouts share a ccache.
add_library(warpfit_test_paths OBJECT support/paths.cpp)
target_include_directories(warpfit_test_paths PRIVATE .)
target_compile_definitions(warpfit_test_paths PRIVATE WARPFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(warpfit_public_calls OBJECT support/public_calls.cpp)
target_include_directories(warpfit_public_calls PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_options(warpfit_public_calls PRIVATE -O0)

# A GoogleTest program from SOURCES and LIBRARIES, whose tests carry the CTest label LABEL.
function(warpfit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LABEL "SOURCES;LIBRARIES;PROPERTIES")
  set(left_out ${arg_SOURCES})
  list(FILTER left_out INCLUDE REGEX "_test\\.cpp$")
  list(FILTER left_out EXCLUDE REGEX "${WARPFIT_TEST_FILES}")
  list(REMOVE_ITEM arg_SOURCES "" ${left_out})
  add_executable(${name} ${arg_SOURCES} $<TARGET_OBJECTS:warpfit_test_paths>)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Tests spend far longer being optimised than being run.
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name} TEST_PREFIX ${arg_LABEL}. DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${arg_LABEL} ${arg_PROPERTIES})
endfunction()

add_subdirectory(unit)
if(WARPFIT_HAVE_CUDA)
  add_subdirectory(emulator)
  add_subdirectory(verification)
endif()
if(WARPFIT_CLI)
  add_subdirectory(cli)
  add_subdirectory(report)
  add_subdirectory(table)
  add_subdirectory(fuzz)
endif()

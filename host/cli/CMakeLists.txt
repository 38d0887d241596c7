# The whole program but the library, so that the tests can link it to an emulated one.
warpfit_sources(cli_sources RECURSE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/host/report
                ${PROJECT_SOURCE_DIR}/host/describe ${PROJECT_SOURCE_DIR}/host/design
                ${PROJECT_SOURCE_DIR}/host/table)
add_library(warpfit_cli OBJECT ${cli_sources})
target_include_directories(warpfit_cli PRIVATE ${PROJECT_SOURCE_DIR}/include . ..)
target_include_directories(warpfit_cli SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
target_link_libraries(warpfit_cli PRIVATE CLI11::CLI11 fmt::fmt Iconv::Iconv
                                          nlohmann_json::nlohmann_json Threads::Threads ${ISAL_LIBRARY})
warpfit_group_by_directory(warpfit_cli)
set_source_files_properties(flags.cpp PROPERTIES COMPILE_DEFINITIONS
                                                     WARPFIT_VERSION="${PROJECT_VERSION}")
# These run once, and optimising their libraries' templates would double the build time.
set_source_files_properties(flags.cpp ../table/json_writer.cpp PROPERTIES COMPILE_OPTIONS -O0)

# Drawing takes a short time, whatever the size of the data.
file(GLOB drawing_sources ${PROJECT_SOURCE_DIR}/host/report/*.cpp)
list(FILTER drawing_sources EXCLUDE REGEX "/(collector|kept_rows)[.]cpp$")
set_source_files_properties(${drawing_sources} PROPERTIES COMPILE_OPTIONS -O1)

add_executable(warpfit_program)
set_target_properties(warpfit_program PROPERTIES OUTPUT_NAME warpfit)
target_link_libraries(warpfit_program PRIVATE warpfit_cli warpfit)

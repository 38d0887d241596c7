# The reader is part of the program, so its tests take the program's objects.
add_library(warpfit_table_objects INTERFACE)
target_include_directories(warpfit_table_objects INTERFACE ${PROJECT_SOURCE_DIR}/host)
set(reader_files "[/_](table|design)[/_]")
set(reader_files ${reader_files} PARENT_SCOPE)
target_sources(warpfit_table_objects
               INTERFACE "$<FILTER:$<TARGET_OBJECTS:warpfit_cli>,INCLUDE,${reader_files}>")
target_link_libraries(warpfit_table_objects INTERFACE warpfit fmt::fmt Threads::Threads ${ISAL_LIBRARY})
add_dependencies(warpfit_table_objects warpfit_cli)

warpfit_test(warpfit-table-tests LABEL cpu
             SOURCES dataset_test.cpp dates_test.cpp fields_test.cpp gunzip_test.cpp
             LIBRARIES warpfit_table_objects nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_options(warpfit-table-tests PRIVATE -O0)

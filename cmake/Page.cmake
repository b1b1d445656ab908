# Builds the dashboard's page into the layer artel_web.
set(page_folder ${PROJECT_SOURCE_DIR}/dashboard/page)
set(page_source ${PROJECT_BINARY_DIR}/page_files.cpp)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${page_folder}/*)
add_custom_command(OUTPUT ${page_source}
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} -DOUTPUT=${page_source}
                           -P ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
                   DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
                   VERBATIM)
target_sources(artel_web PRIVATE ${page_source})
set_source_files_properties(${page_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

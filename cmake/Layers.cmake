# artel_layer(NAME FOLDER DEPENDENCY...): the library artel_NAME. It is made of the sources in the folder and in its
# sub-folders, but for each main.cpp and for the sub-folders that are layers themselves.
function(artel_layer name folder)
  add_library(artel_${name} STATIC)
  target_include_directories(artel_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(artel_${name} PUBLIC ${ARGN})
  artel_compile_together(artel_${name})
  set_target_properties(artel_${name} PROPERTIES ARTEL_FOLDER ${folder} ARTEL_DOES_IO ${ARTEL_DOES_IO})
  set_property(GLOBAL APPEND PROPERTY ARTEL_LAYERS artel_${name})
  set_property(GLOBAL APPEND PROPERTY ARTEL_FOLDERS ${folder})
endfunction()

# artel_files_of(RESULT FOLDER): a layer's sources and headers, once all layers are declared.
function(artel_files_of result folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.cpp ${folder}/*.hpp)
  get_property(inner GLOBAL PROPERTY ARTEL_FOLDERS)
  list(FILTER inner INCLUDE REGEX "^${folder}/")
  foreach(other IN LISTS inner)
    list(FILTER files EXCLUDE REGEX "^${other}/")
  endforeach()
  list(FILTER files EXCLUDE REGEX "/main\\.cpp$")
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# artel_layers_below(RESULT LAYER...): these layers and all that they stand on, each before those that it needs.
function(artel_layers_below result)
  get_property(declared GLOBAL PROPERTY ARTEL_LAYERS)
  list(REVERSE declared)
  set(needed ${ARGN})
  foreach(layer IN LISTS declared)
    if(layer IN_LIST needed)
      list(APPEND found ${layer})
      get_target_property(below ${layer} LINK_LIBRARIES)
      list(APPEND needed ${below})
    endif()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# artel_fill_layers(): gives each layer its sources. It does not build while it includes a layer that it does not stand
# on, or decides and includes a header for I/O. The linker would notice neither.
function(artel_fill_layers)
  get_property(declared GLOBAL PROPERTY ARTEL_LAYERS)
  get_property(folders GLOBAL PROPERTY ARTEL_FOLDERS)
  list(JOIN folders "," folders)
  foreach(layer IN LISTS declared)
    artel_layers_below(below ${layer})
    list(TRANSFORM below REPLACE ".+" "$<TARGET_PROPERTY:\\0,ARTEL_FOLDER>")
    list(JOIN below "," allowed)
    get_target_property(folder ${layer} ARTEL_FOLDER)
    get_target_property(does_io ${layer} ARTEL_DOES_IO)
    artel_files_of(files ${folder})
    list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/)
    list(JOIN files "," checked)
    add_custom_command(
      OUTPUT ${layer}.checked
      COMMAND ${CMAKE_COMMAND} -DFILES=${checked} -DLAYERS=${folders} -DALLOWED=${allowed} -DDOES_IO=${does_io}
              -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayer.cmake
      COMMAND ${CMAKE_COMMAND} -E touch ${layer}.checked
      DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/CheckLayer.cmake
      COMMENT "Checking what ${folder} includes" VERBATIM)
    target_sources(${layer} PRIVATE ${files} ${layer}.checked)
  endforeach()
endfunction()

# artel_program(NAME SOURCE DEPENDENCY...)
function(artel_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

# Library headers cost far more to compile and lint than our own code, so a layer is one translation unit. In return,
# two of its files cannot give one name to different private things.
function(artel_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# artel_compile_apart(SOURCE...)
function(artel_compile_apart)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  set_source_files_properties(${ARGN} DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

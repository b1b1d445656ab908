# artel_layer(NAME FOLDER DEPENDENCY...): the library artel_NAME, made of the folder's sources but for main.cpp.
function(artel_layer name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(artel_${name} STATIC ${sources})
  target_include_directories(artel_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(artel_${name} PUBLIC ${ARGN})
  artel_compile_together(artel_${name})
  set_property(GLOBAL APPEND PROPERTY ARTEL_LAYERS artel_${name})
endfunction()

# artel_program(NAME SOURCE DEPENDENCY...)
function(artel_program name source)
  add_executable(${name} ${source})
  target_compile_definitions(${name} PRIVATE ARTEL_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

# Library headers cost far more to compile and lint than our own code, so a folder is one translation unit. In return,
# two of its files cannot give one name to different private things.
function(artel_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# artel_compile_apart(SOURCE...)
function(artel_compile_apart)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  set_source_files_properties(${ARGN} DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

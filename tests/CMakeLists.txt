find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(test_main STATIC unit/main.cpp)
target_include_directories(test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_main PUBLIC doctest::doctest rapidcheck)

# One program per folder of unit/, linked against the layers that it tests.
function(artel_unit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_main ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_test)
endfunction()

artel_unit_tests(task artel_task_file)
target_compile_definitions(task_test PRIVATE ARTEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
artel_unit_tests(core artel_sim)
artel_unit_tests(net artel_store)
artel_unit_tests(agent_host artel_agent_host)
artel_unit_tests(board_host artel_board_host)
artel_unit_tests(cli artel_cli)

# An agent's keepers are copies of its own program, which a test program cannot stand in for.
add_executable(test_keeper unit/agent_host/keeper/main.cpp)
target_link_libraries(test_keeper PRIVATE artel_agent_host)
target_compile_definitions(agent_host_test PRIVATE KEEPER_PROGRAM="$<TARGET_FILE:test_keeper>")
add_dependencies(agent_host_test test_keeper)

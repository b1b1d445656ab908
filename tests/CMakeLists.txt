find_package(doctest REQUIRED)

add_library(test_main STATIC unit/main.cpp)
target_include_directories(test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_main PUBLIC doctest::doctest)

# artel_unit_tests(NAME FOLDERS FOLDER... LAYERS LAYER...): the program NAME_test. The folders of unit/ are named as in
# the source; several share a program, since each program compiles the same headers again.
function(artel_unit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 the "" "" "FOLDERS;LAYERS")
  list(TRANSFORM the_FOLDERS REPLACE ".+" "unit/\\0/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${the_FOLDERS})
  add_executable(${name}_test ${sources})
  artel_compile_together(${name}_test)
  target_link_libraries(${name}_test PRIVATE test_main ${the_LAYERS})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

artel_unit_tests(core       FOLDERS agent board lib/base lib/journal lib/report LAYERS artel_sim)
artel_unit_tests(market     FOLDERS agent/roles/market lib/market               LAYERS artel_sim)
artel_unit_tests(volunteers FOLDERS agent/roles/volunteers lib/trust            LAYERS artel_sim artel_sweep)
artel_unit_tests(task       FOLDERS lib/task                                    LAYERS artel_task_load artel_graph)
artel_unit_tests(import     FOLDERS lib/task/import                             LAYERS artel_import)
artel_unit_tests(plan       FOLDERS lib/plan                                    LAYERS artel_study)
artel_unit_tests(wire       FOLDERS lib/wire                                    LAYERS artel_sim)
artel_unit_tests(net        FOLDERS lib/io lib/net lib/store                    LAYERS artel_store)
artel_unit_tests(agent_host FOLDERS agent/host                                  LAYERS artel_agent_host)
artel_unit_tests(board_host FOLDERS board/host                                  LAYERS artel_board_host)
artel_unit_tests(cli        FOLDERS cli                                         LAYERS artel_cli)
target_compile_definitions(task_test PRIVATE ARTEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(plan_test PRIVATE ARTEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_options(wire_test PRIVATE LINKER:--wrap=malloc,--wrap=_Znwm)

# An agent's keepers are copies of its own program, which a test program cannot stand in for.
add_executable(test_keeper unit/agent/host/keeper/main.cpp)
target_link_libraries(test_keeper PRIVATE artel_agent_host)
target_compile_definitions(agent_host_test PRIVATE KEEPER_PROGRAM="$<TARGET_FILE:test_keeper>")
add_dependencies(agent_host_test test_keeper)

# Asks daemons for what a volunteer may not have, which the command line will not even try.
add_executable(test_petitioner pool/petitioner.cpp)
target_link_libraries(test_petitioner PRIVATE artel_store)

# The check of the layers can fail, in both ways.
foreach(complaint "does not stand on lib/wire" "does no I/O")
  string(MAKE_C_IDENTIFIER "layer ${complaint}" name)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DFILES=${PROJECT_SOURCE_DIR}/lib/net/messenger.hpp,${PROJECT_SOURCE_DIR}/lib/io/log.cpp
                                -DLAYERS=lib/net,lib/wire -DALLOWED=lib/net -DDOES_IO=OFF
                                -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayer.cmake)
  string(REPLACE " " "[ \n]+" wrapped "${complaint}")
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${wrapped}")
endforeach()

add_test(NAME schedules COMMAND artel-soak --count 1000)

# Shows that the simulator's checks can fail: with one rule broken, some schedule must break the promise that it keeps.
# FROM names the first schedule to try, for a rule that few of them put to the test.
function(artel_mutant name source sound broken promise)
  cmake_parse_arguments(PARSE_ARGV 5 the "" "FROM" "")
  if(NOT the_FROM)
    set(the_FROM 2)
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${source})
  file(READ ${PROJECT_SOURCE_DIR}/${source} text)
  string(REPLACE "${sound}" "${broken}" mutated "${text}")
  if(mutated STREQUAL text)
    message(FATAL_ERROR "${source} no longer holds `${sound}`: update the mutant ${name}")
  endif()
  file(CONFIGURE OUTPUT mutants/${name}.cpp CONTENT "${mutated}" @ONLY)
  # The linker takes the mutant's symbols, and so never looks for the sound ones in the library.
  artel_compile_apart(${source})
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/mutants/${name}.cpp ${PROJECT_SOURCE_DIR}/sim/soak/main.cpp)
  target_link_libraries(${name} PRIVATE artel_sim)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  # Even schedules have no long loops, which are slow to fail.
  add_test(NAME ${name} COMMAND ${name} --from ${the_FROM} --step 2 --count 20000)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "breaks promise ${promise}:.*replay it with")
endfunction()

artel_mutant(without_receipt_rule lib/journal/lineage.cpp
             "receipt->read != fingerprint(subtask)" "!fingerprint(subtask)" 2)
artel_mutant(without_roll_call agent/community/membership/roll_call.cpp "if (!all_have_answered()) return {};" "" 3
             FROM 8800)
artel_mutant(without_doubt agent/community/work/retries.cpp "weigh_doubt(doubt);" "Verdict::fail;" 7)
artel_mutant(with_backups_that_fail agent/community/work/executor_endings.cpp "if (is_backup)"
             "if (is_backup) return replica_.write(Receipt{.subtask = view.graph().key(subtask), .claim = run.claim,
                .read = run.read, .failure = ended.failure}); else if (is_backup)" 7)

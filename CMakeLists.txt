cmake_minimum_required(VERSION 3.22)
project(artel VERSION 0.1.0 LANGUAGES CXX)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/Portable.cmake)

# Each folder is a target that links only what stands below it. These decide, and do no I/O.
set(ARTEL_DOES_IO OFF)
artel_layer(base    lib/base    fmt::fmt)
artel_layer(task    lib/task    artel_base)
artel_layer(plan    lib/plan    artel_task)
artel_layer(planners lib/planners artel_plan Boost::headers)
artel_layer(market  lib/market  artel_planners)
artel_layer(trust   lib/trust   artel_task)
artel_layer(journal lib/journal artel_plan artel_trust)
artel_layer(wire    lib/wire    artel_journal artel_market msgpack)
artel_layer(community agent/community artel_wire artel_planners)
artel_layer(roles   agent/roles artel_community)
artel_layer(agent   agent       artel_roles)
artel_layer(board   board       artel_wire)
artel_layer(sim     sim         artel_agent artel_board)
artel_layer(sweep   sim/sweep   artel_trust)

# These touch files, sockets and processes.
set(ARTEL_DOES_IO ON)
artel_layer(task_file  lib/task/file artel_task PkgConfig::yaml Boost::headers)
artel_layer(import     lib/task/import artel_task_file PkgConfig::expat)
artel_layer(study      sim/study   artel_sim artel_import nlohmann_json::nlohmann_json)
artel_layer(net        lib/net     artel_wire cppzmq PkgConfig::sodium spdlog::spdlog nlohmann_json::nlohmann_json
                                   Threads::Threads)
artel_layer(store      lib/store   artel_net)
artel_layer(client     lib/client  artel_store artel_task_file)
artel_layer(agent_host agent/host  artel_agent artel_store artel_task_file)
artel_layer(board_host board/host  artel_board artel_store SQLiteCpp)
artel_layer(web        board/web   artel_net Boost::headers)
artel_layer(cli        cli         artel_client artel_import artel_planners artel_agent_host artel_board_host
                                   CLI11::CLI11)
artel_layer(dashboard  cli/dashboard artel_cli artel_web)
artel_layer(commands   cli/commands artel_dashboard artel_study)
artel_layer(launch     cli/launch  artel_commands)
artel_enforce_layers()

# CLI11 and Boost.Beast each take as long as a folder, and have one user that seldom changes.
artel_compile_apart(cli/dispatch.cpp board/web/http.cpp)
include(cmake/Page.cmake)

artel_portable_program(artel cli/main.cpp artel_launch)
artel_program(artel-soak sim/main.cpp artel_sim)
artel_program(artel-sweep sim/sweep/main.cpp artel_sweep)
artel_program(artel-market-trial sim/market/main.cpp artel_sim)
artel_program(spawn-floor scripts/benchmarks/spawn_floor.cpp Threads::Threads)
artel_program(stream-floor scripts/benchmarks/stream_floor.cpp cppzmq)

include(cmake/Packaging.cmake)

if(ARTEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

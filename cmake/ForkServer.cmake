# Builds the Python behind `preload` into the layer artel_agent_host.
set(fork_server ${PROJECT_SOURCE_DIR}/agent/host/run/fork_server.py)
set(fork_server_source ${PROJECT_BINARY_DIR}/fork_server.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fork_server})
file(READ ${fork_server} fork_server_text)
file(CONFIGURE OUTPUT ${fork_server_source} @ONLY CONTENT [[
#include "agent/host/run/fork_server.hpp"

const std::string_view artel::fork_server_source = R"embedded(@fork_server_text@)embedded";
]])
target_sources(artel_agent_host PRIVATE ${fork_server_source})
set_source_files_properties(${fork_server_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

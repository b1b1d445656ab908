#pragma once

#include "cli/subcommand.hpp"

namespace artel::cli {

Subcommand agent_command();
Subcommand board_command();
Subcommand cancel_command();
Subcommand check_command();
Subcommand events_command();
Subcommand get_command();
Subcommand init_command();
Subcommand list_command();
Subcommand local_board_command();
Subcommand nodes_command();
Subcommand run_command();
Subcommand status_command();
Subcommand submit_command();
Subcommand wait_command();

}  // namespace artel::cli

#pragma once

#include "cli/subcommand.hpp"

namespace artel {
struct AgentOptions;
struct BoardOptions;
}  // namespace artel

namespace artel::cli {

// All but the pool file. These start nothing, so `launch` checks options with them. They throw InputError.
AgentOptions agent_options(const Arguments& arguments);
BoardOptions board_options(const Arguments& arguments);

Subcommand accounts_command();
Subcommand add_command();
Subcommand close_command();
Subcommand bridge_command();
Subcommand agent_command();
Subcommand backup_command();
Subcommand board_command();
Subcommand boards_command();
Subcommand boards_add_command();
Subcommand boards_remove_command();
Subcommand cancel_command();
Subcommand rm_command();
Subcommand debug_command();
Subcommand stats_command();
Subcommand check_command();
Subcommand dashboard_command();
Subcommand doctor_command();
Subcommand drain_command();
Subcommand events_command();
Subcommand explain_command();
Subcommand get_command();
Subcommand import_command();
Subcommand init_command();
Subcommand invite_command();
Subcommand list_command();
Subcommand local_board_command();
Subcommand logs_command();
Subcommand nodes_command();
Subcommand plan_command();
Subcommand report_command();
Subcommand revoke_command();
Subcommand run_command();
Subcommand sim_command();
Subcommand status_command();
Subcommand submit_command();
Subcommand trace_command();
Subcommand wait_command();
Subcommand watch_command();

}  // namespace artel::cli

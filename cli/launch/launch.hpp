#pragma once

#include "cli/subcommand.hpp"

namespace artel::cli {

Subcommand launch_command();
Subcommand launch_ssh_command();
Subcommand launch_slurm_command();
Subcommand launch_systemd_command();
/// What `launch ssh` runs on each host.
Subcommand launch_here_command();
/// What `run --hosts` does.
Subcommand launch_attached_command();

}  // namespace artel::cli

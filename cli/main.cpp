#include <fmt/core.h>

#include <filesystem>

#include "agent/host/daemon.hpp"
#include "cli/commands/commands.hpp"
#include "cli/launch/launch.hpp"
#include "cli/output.hpp"
#include "dashboard/dashboard_process.hpp"
#include "lib/base/release.hpp"
#include "lib/base/text.hpp"
#include "lib/client/connection.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/io/log.hpp"

namespace artel::cli {
namespace {

/// In the order of the help.
std::vector<Subcommand> all_commands() {
  // clang-format off
  return {
      run_command(),
      check_command(),
      plan_command(),
      import_command(),
      init_command(),
      invite_command(),
      revoke_command(),
      boards_command(),
      boards_add_command(),
      boards_remove_command(),
      board_command(),
      backup_command(),
      agent_command(),
      drain_command(),
      doctor_command(),
      launch_command(),
      launch_ssh_command(),
      launch_slurm_command(),
      launch_systemd_command(),
      launch_here_command(),
      launch_attached_command(),
      submit_command(),
      add_command(),
      close_command(),
      wait_command(),
      get_command(),
      cancel_command(),
      rm_command(),
      list_command(),
      status_command(),
      nodes_command(),
      accounts_command(),
      explain_command(),
      debug_command(),
      stats_command(),
      events_command(),
      logs_command(),
      watch_command(),
      dashboard_command(),
      trace_command(),
      report_command(),
      sim_command(),
      local_board_command(),
      bridge_command(),
      DashboardProcess::command(),
  };
  // clang-format on
}

ExitCode complain(const std::exception& error, ExitCode code) {
  if (!log_error_as_json(error.what())) note("artel: " + printable(error.what()));
  return code;
}

ExitCode run_program(int argc, char** argv) {
  try {
    exit_on_signals(static_cast<int>(ExitCode::interrupted));
    return dispatch(all_commands(), own_release(), argc, argv);
  } catch (const Interrupted&) {
    return ExitCode::interrupted;
  } catch (const OutputClosed&) {
    return ExitCode::output_closed;
  } catch (const ConnectionError& error) {
    return complain(error, ExitCode::unreachable);
  } catch (const Refusal& error) {
    return complain(error, ExitCode::failed);
  } catch (const TimedOut& error) {
    return complain(error, ExitCode::timed_out);
  } catch (const std::filesystem::filesystem_error& error) {
    const std::string path = error.path1().empty() ? "." : error.path1();
    return complain(Error(fmt::format("cannot use '{}': {}", path, error.code().message())), ExitCode::bad_input);
  } catch (const std::exception& error) {
    return complain(error, ExitCode::bad_input);
  }
}

}  // namespace
}  // namespace artel::cli

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == artel::keeper_argument) return artel::run_keeper();
  return static_cast<int>(artel::cli::run_program(argc, argv));
}

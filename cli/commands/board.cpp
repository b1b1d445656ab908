#include "board/host/run_board.hpp"
#include "cli/commands/commands.hpp"
#include "cli/log_options.hpp"
#include "cli/options.hpp"
#include "dashboard/dashboard_process.hpp"
#include "lib/io/log.hpp"
#include "lib/net/address.hpp"

namespace artel::cli {
namespace {

constexpr Duration keep_min = 1s;

/// The pool as this board's dashboard sees it.
Pool with_only(const Address& board, const std::string& file) {
  HostPort place = parse_address(board);
  if (place.is_wildcard()) place.host = place.is_ipv6() ? "::1" : "127.0.0.1";
  return {.file = file, .boards = {to_address(place)}};
}

ExitCode board(const Arguments& arguments) {
  set_up_logging(arguments);
  BoardOptions options = board_options(arguments);
  options.pool_file = pool_file(arguments, Role::board);
  std::optional<WebPort> port = open_web_port_if_asked(arguments);
  std::optional<DashboardProcess> dashboard;
  options.on_serving = [&](const Address& bound) {
    if (!port) return;
    log(LogLevel::info, "the dashboard is at " + port->url);
    dashboard.emplace(std::move(*port), with_only(bound, options.pool_file), arguments);
  };
  run_board(options);
  return ExitCode::success;
}

}  // namespace

BoardOptions board_options(const Arguments& arguments) {
  logging_of(arguments);
  check_web_options(arguments);
  return {.dir = arguments.text("--dir").value_or(""),
          .listen = arguments.text("--listen"),
          .timing = {heartbeat_of(arguments).value_or(Timing{}.heartbeat),
                     patience_of(arguments).value_or(Timing{}.patience)},
          .keep = arguments.duration("--keep", keep_min, duration_max).value_or(keep_default),
          .disk = arguments.size("--disk"),
          .backup = arguments.text("--restore")};
}

Subcommand board_command() {
  return {"board",
          "Serve a pool's notice board, in the foreground",
          "artel board --dir board --pool lab/board.pool",
          {{.name = "--dir", .value = "DIR", .help = "Where it keeps tasks and results", .required = true},
           {"--listen", "HOST:PORT", "Where it listens (default: the pool's first board)"},
           {"--keep", "DURATION", "How long it keeps an ended task and its results (default: 30d)"},
           {"--disk", "SIZE", "Past so much of stored files, the oldest ended tasks go first (default: no limit)"},
           {"--restore", "FILE", "Start from this backup; --dir must hold no board yet"},
           heartbeat_option(Role::board),
           patience_option(Role::board),
           web_option(),
           web_token_option(),
           log_level_option(),
           log_format_option()},
          board};
}

}  // namespace artel::cli

#include "board/host/run_board.hpp"
#include "cli/commands/commands.hpp"
#include "cli/options.hpp"

namespace artel::cli {
namespace {

constexpr Duration keep_min = 1s;
constexpr Duration keep_max = std::chrono::days(3650);

ExitCode board(const Arguments& arguments) {
  run_board({.pool_file = pool_file(arguments, Role::board),
             .dir = arguments.required("--dir"),
             .listen = arguments.text("--listen"),
             .timing = timing_of(arguments),
             .keep = arguments.duration("--keep", keep_min, keep_max).value_or(keep_default)});
  return ExitCode::success;
}

}  // namespace

Subcommand board_command() {
  return {"board",
          "Serve a pool's notice board, in the foreground",
          "artel board --dir board --pool lab/board.pool",
          {{.name = "--dir", .value = "DIR", .help = "Where it keeps tasks and results", .required = true},
           {"--listen", "HOST:PORT", "Where it listens (default: the pool's first board)"},
           {"--keep", "DURATION", "How long it keeps an ended task and its results (default: 30d)"},
           heartbeat_option(),
           patience_option()},
          board};
}

}  // namespace artel::cli

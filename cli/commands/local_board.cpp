#include "cli/commands/commands.hpp"
#include "cli/local_pool.hpp"

namespace artel::cli {
namespace {

ExitCode local_board(const Arguments& arguments) {
  LocalPool::serve(arguments.required("--listen"));
  return ExitCode::success;
}

}  // namespace

Subcommand local_board_command() {
  return {.name = "local-board",
          .options = {{.name = "--listen", .value = "HOST:PORT", .required = true}},
          .run = local_board};
}

}  // namespace artel::cli

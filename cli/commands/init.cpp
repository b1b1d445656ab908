#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/net/pool.hpp"

namespace artel::cli {
namespace {

ExitCode init(const Arguments& arguments) {
  const std::string folder = arguments.required("DIR");
  const std::vector<Address> boards = checked_boards(arguments.all("--board"));
  for (const Address& board : boards) require_diallable(board, "--board");
  make_pool(folder, boards);

  const auto file = [&](Role role) { return printable(pool_file_in(folder, role).native()); };
  print_line(fmt::format("made a pool in {}; keep its files private", printable(folder)));
  std::vector<std::vector<std::string>> steps;
  for (const Address& board : boards) {
    const std::string listen = board == boards.front() ? "" : " --listen " + board;
    steps.push_back({"  on " + board, "artel board --dir board --pool " + file(Role::board) + listen});
  }
  steps.push_back({"  on each machine", "artel agent --dir agent --pool " + file(Role::agent)});
  steps.push_back({"  anywhere", "artel run task.yaml --pool " + file(Role::user)});
  print(tabulate(steps));
  return ExitCode::success;
}

}  // namespace

Subcommand init_command() {
  return {"init",
          "Make a pool: its key, and a pool file each for boards, agents and users",
          "artel init lab --board head.example.org:7400",
          {{.name = "DIR", .help = "Where the files go", .required = true},
           {.name = "--board",
            .value = "HOST:PORT...",
            .help = "Where agents and users reach each board",
            .required = true,
            .repeats = true}},
          init};
}

}  // namespace artel::cli

#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"
#include "lib/net/pool_key.hpp"

namespace artel::cli {
namespace {

/// For the other boards to copy one more task.
constexpr Duration copying_patience = 60s;

/// The tasks and endings that only this board has. None if it does not answer, or stays under another address.
std::optional<std::size_t> count_uncopied(Connection& connection, const Address& leaving) {
  std::optional<Listing> own;
  NodeId node{};
  std::set<NodeId> others;
  std::map<TaskId, bool> has_ended_elsewhere;
  auto listings = connection.ask_all<Listing>(List{}, Connection::Audience::all);
  for (auto& [board, listing] : listings) {
    if (connection.address_of(board) == leaving) {
      own = std::move(listing);
      node = connection.node_of(board);
      continue;
    }
    others.insert(connection.node_of(board));
    for (const Summary& task : listing.tasks) {
      if (!task.set_aside) has_ended_elsewhere[task.task] |= has_ended(task.state);
    }
  }
  if (!own) {
    note(fmt::format("{} does not answer; a task that only it has stays in its folder", leaving));
    return std::nullopt;
  }
  if (others.contains(node)) {
    note(fmt::format("the board at {} stays in the pool under its other address, so keep it running", leaving));
    return std::nullopt;
  }
  if (others.empty()) throw Refusal(fmt::format("{} is the only board that answers; start another first", leaving));
  return std::ranges::count_if(own->tasks, [&](const Summary& task) {
    const auto copy = has_ended_elsewhere.find(task.task);
    return !task.set_aside && (copy == has_ended_elsewhere.end() || (has_ended(task.state) && !copy->second));
  });
}

/// True once the board can be stopped.
bool await_copies(const Pool& pool, const Address& leaving) try {
  Client client(pool);
  std::optional<std::size_t> fewest;
  for (TimePoint deadline;; client.connection().pause()) {
    const std::optional<std::size_t> left = count_uncopied(client.connection(), leaving);
    if (left.value_or(0) == 0) return left.has_value();
    if (!fewest) note(fmt::format("waiting until the other boards have copied {}", counted(*left, "task")));
    if (!fewest || left < fewest) deadline = Loop::now() + copying_patience;
    fewest = std::min(*left, fewest.value_or(*left));
    if (Loop::now() < deadline) continue;
    throw Refusal(fmt::format("the other boards still lack {}, so {} stays; run this again, or stop it to do without",
                              counted(*left, "task"), leaving));
  }
} catch (const ConnectionError&) {
  return false;
}

/// A board hears of the changes as we connect, and has taken them in once it answers what we ask after that.
bool tell_a_board(const Pool& pool) try {
  Client client(pool);
  client.connection().ask_all<Directory>(WhoIsThere{});
  client.connection().ask_all<Directory>(WhoIsThere{});
  return true;
} catch (const ConnectionError&) {
  return false;
}

void change(const std::string& folder, const Address& board, bool is_addition) {
  std::vector<std::string> files;
  for (const std::filesystem::path& file : change_boards(folder, board, is_addition)) files.push_back(file.filename());
  const Pool pool = load_pool(pool_key_in(folder));
  print_line(fmt::format("the pool's boards are {}{}", fmt::join(pool.boards, ", "),
                         files.empty() ? "" : "; rewrote pool.key, " + abridge(files)));
  if (tell_a_board(pool)) return;
  note("no board answers, so running daemons have not been told; run this again once one is up");
}

Address board_named(const Arguments& arguments) { return to_address(parse_address(arguments.required("ADDRESS"))); }

ExitCode add_board(const Arguments& arguments) {
  const std::string folder = arguments.required("DIR");
  const Address board = board_named(arguments);
  require_diallable(board, "ADDRESS");
  change(folder, board, true);
  print_line(fmt::format("on {0}, with the new file: artel board --dir board --pool {1} --listen {0}", board,
                         printable(pool_file_in(folder, Role::board).native())));
  return ExitCode::success;
}

ExitCode remove_board(const Arguments& arguments) {
  const std::string folder = arguments.required("DIR");
  const Address board = board_named(arguments);
  const Pool pool = load_pool(pool_key_in(folder));
  if (std::ranges::count(pool.boards, board) == 0 && !pool.changes.has_removed(board))
    throw InputError(fmt::format("{} is no board of this pool, which has {}", board, fmt::join(pool.boards, ", ")));
  if (pool.boards == std::vector{board})
    throw InputError(fmt::format("{} is the pool's only board; add and start another first", board));
  const bool can_stop = std::ranges::count(pool.boards, board) > 0 && await_copies(pool, board);
  change(folder, board, false);
  if (can_stop) print_line(fmt::format("the others have all tasks of {}, so you can stop it", board));
  return ExitCode::success;
}

std::vector<Option> boards_options() {
  return {{.name = "DIR", .help = "The folder that `artel init` made", .required = true},
          {.name = "ADDRESS", .help = "HOST:PORT, where agents and users reach the board", .required = true}};
}

}  // namespace

Subcommand boards_command() {
  return {"boards", "Add a board to a pool or remove one, while the pool runs",
          "artel boards add lab west.example.org:7400"};
}

Subcommand boards_add_command() {
  return {"boards add", "Add a board to the pool files in a folder, and tell the running daemons",
          "artel boards add lab west.example.org:7400", boards_options(), add_board};
}

Subcommand boards_remove_command() {
  return {"boards remove", "Remove a board in the same way, once the others have its tasks",
          "artel boards remove lab east.example.org:7400", boards_options(), remove_board};
}

}  // namespace artel::cli

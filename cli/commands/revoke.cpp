#include <fmt/core.h>

#include <map>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"
#include "lib/net/messenger.hpp"
#include "lib/net/pool_key.hpp"

namespace artel::cli {
namespace {

constexpr Duration revocation_patience = 10s;

/// Gives the boards that do not have them on disk, each with the cause.
std::map<Address, std::string> tell_boards(const Pool& pool, const Revocations& revocations) {
  std::map<Address, std::string> outcomes;
  const auto on_answer = [&](const Received& answer) {
    const auto* refused = std::get_if<Refused>(&answer.message);
    outcomes[answer.from] = refused != nullptr ? refused->reason : "";
  };
  Loop loop;
  Messenger messenger(
      loop, pool,
      {.on_received = on_answer,
       .on_closed = [&](const Closed& closed) { outcomes.emplace(closed.address, "no connection"); },
       .on_denied = [&](const Address& board, const std::string& reason) { outcomes.emplace(board, reason); }});
  Timer limit(loop, [&] {
    for (const Address& board : pool.boards) outcomes.emplace(board, "no answer");
  });
  limit.set_after(revocation_patience);
  for (const Address& board : pool.boards) messenger.send_revocations(board, revocations);
  loop.run_until([&] { return outcomes.size() == pool.boards.size(); });
  std::erase_if(outcomes, [](const auto& outcome) { return outcome.second.empty(); });
  return outcomes;
}

/// No agent would join them any more, so they would wait for ever.
void cancel_tasks_of(const std::string& user, const Pool& pool) {
  Client client(pool);
  Connection& connection = client.connection();
  for (const Summary& task : list_tasks(connection)) {
    if (task.user != user || has_ended(task.state)) continue;
    cancel_task(connection, task.task);
    print_line(fmt::format("cancelled {} ({})", printable(task.name), to_string(task.task)));
  }
}

ExitCode revoke_holder(const Arguments& arguments) {
  const std::string folder = arguments.required("DIR");
  const std::string name = arguments.required("NAME");
  const auto [role, revocations] = revoke(folder, name);
  const Pool pool = load_pool(pool_key_in(folder));
  const std::map<Address, std::string> untold = tell_boards(pool, revocations);
  for (const auto& [board, cause] : untold) {
    note(fmt::format("the board at {} was not told: {}", board, printable(cause)));
  }
  if (untold.size() == pool.boards.size()) {
    throw ConnectionError(fmt::format("no board was told, so '{}' still works; run this again once one is up", name));
  }
  print_line(fmt::format("revoked {}{}", name, untold.empty() ? "" : "; agents will tell the other boards"));
  if (role == Role::user) cancel_tasks_of(name, pool);
  return ExitCode::success;
}

}  // namespace

Subcommand revoke_command() {
  return {"revoke",
          "Withdraw a credential, on running boards and agents too",
          "artel revoke lab ada",
          {{.name = "DIR", .help = "The folder that `artel init` made", .required = true},
           {.name = "NAME", .help = "The name that it was invited under", .required = true}},
          revoke_holder};
}

}  // namespace artel::cli

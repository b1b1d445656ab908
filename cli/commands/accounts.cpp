#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

std::string table_of(const std::vector<Account>& accounts) {
  std::vector<Row> rows{{"NAME", "TASKS", "WORK", "EARNED", "PAID", "ROLE"}};
  for (const Account& account : accounts) {
    rows.push_back({printable(account.name), std::to_string(account.tasks),
                    format_duration(from_seconds(account.core_seconds)), format_amount(account.earned),
                    format_amount(account.paid), std::string(to_string(account.party))});
  }
  return tabulate(rows);
}

ExitCode accounts(const Arguments& arguments) {
  const std::vector<Account> all = list_accounts(Client(arguments).connection());
  print(arguments.has("--json") ? accounts_json(all) + "\n" : table_of(all));
  return ExitCode::success;
}

}  // namespace

Subcommand accounts_command() {
  return {"accounts",
          "List the work of every user and agent, and who has earned and paid what",
          "artel accounts --pool lab/user.pool",
          {json_option()},
          accounts};
}

}  // namespace artel::cli

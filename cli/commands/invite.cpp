#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/net/pool_key.hpp"

namespace artel::cli {
namespace {

Role invited_role(const std::string& name) {
  if (const std::optional<Role> role = role_named(lower_case(name))) return *role;
  throw InputError(fmt::format("--role: expected user, agent, volunteer or board, not '{}'", printable(name)));
}

ExitCode invite_holder(const Arguments& arguments) {
  const Role role = invited_role(arguments.required("--role"));
  const std::string name = arguments.required("--name");
  const std::string file = arguments.required("--output");
  invite(arguments.required("DIR"), role, name, file);
  print_line(fmt::format("wrote {} for the {} {}; it holds a secret key, so hand it over in private", printable(file),
                         to_string(role), name));
  return ExitCode::success;
}

}  // namespace

Subcommand invite_command() {
  return {"invite",
          "Make one more credential, which works at once and can be revoked by itself",
          "artel invite lab --role user --name ada -o ada.pool",
          {{.name = "DIR", .help = "The folder that `artel init` made", .required = true},
           {.name = "--role", .value = "ROLE", .help = "user, agent, volunteer or board", .required = true},
           {.name = "--name", .value = "NAME", .help = "One that is new to the pool", .required = true},
           {.name = "--output", .value = "FILE", .help = "The new pool file", .letter = "-o", .required = true}},
          invite_holder};
}

}  // namespace artel::cli

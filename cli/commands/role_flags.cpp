#include "cli/commands/role_flags.hpp"

#include <fmt/format.h>

#include <set>

#include "cli/commands/market_flags.hpp"
#include "cli/commands/verifier_flags.hpp"
#include "cli/options.hpp"
#include "lib/base/error.hpp"

namespace artel::cli {
namespace {

struct RoleFlags {
  std::string_view name;
  std::vector<Option> flags;  // Each is refused without the role.
  void (*read)(const Arguments&, RoleOptions&) = nullptr;
};

std::vector<RoleFlags> known_roles() {
  return {{"broker", broker_flags(), read_broker},
          {"provider", provider_flags(), read_provider},
          {"verifier", verifier_flags(), read_verifier}};
}

std::vector<std::string_view> role_names() {
  std::vector<std::string_view> names;
  for (const RoleFlags& role : known_roles()) names.push_back(role.name);
  return names;
}

}  // namespace

std::vector<Option> role_flags() {
  std::vector<Option> flags = cluster_flags();
  flags.push_back({.name = "--role",
                   .value = "ROLE",
                   .help = fmt::format("Also be one of: {}; repeat for more", fmt::join(role_names(), ", ")),
                   .repeats = true});
  for (const RoleFlags& role : known_roles()) flags.insert(flags.end(), role.flags.begin(), role.flags.end());
  return flags;
}

RoleOptions roles_of(const Arguments& arguments) {
  RoleOptions options;
  read_cluster(arguments, options);
  const std::vector<std::string_view> names = role_names();
  std::set<std::string_view> asked;
  for (const std::string& name : arguments.all("--role")) asked.insert(names[place_among(names, "--role", name)]);
  for (const RoleFlags& role : known_roles()) {
    if (asked.contains(role.name)) {
      role.read(arguments, options);
      continue;
    }
    for (const Option& flag : role.flags) {
      if (arguments.has(flag.name)) throw InputError(fmt::format("{} needs --role {}", flag.name, role.name));
    }
  }
  if (arguments.count("--cores", 0, cores_max) == 0U && asked.empty())
    throw InputError("--cores 0 is for an agent that only hosts roles; add --role, or offer a core");
  return options;
}

}  // namespace artel::cli

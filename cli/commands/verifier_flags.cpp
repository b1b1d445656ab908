#include "cli/commands/verifier_flags.hpp"

#include "lib/base/error.hpp"

namespace artel::cli {
namespace {

constexpr double saboteurs_min = 0.001;
/// From a half on, a new volunteer's word would count for nothing.
constexpr double saboteurs_max = 0.45;
/// If the verifier ran everything, it would need no volunteers.
constexpr double check_rate_max = 0.9;

}  // namespace

std::vector<Option> verifier_flags() {
  return {{"--scheme", "SCHEME", "Which volunteers a verifier prefers: round-robin, fastest or credible (the default)"},
          {"--saboteurs", "SHARE", "The share of volunteers that a verifier assumes to lie (default: 0.2)"},
          {.name = "--saboteurs-return",
           .help = "A verifier assumes that a blacklisted volunteer can get another credential"},
          {"--spot-checks", "SHARE", "The share of subtasks that a verifier also runs itself (default: 0.1)"},
          {"--answer-limit", "SIZE", "The most that a volunteer may hand in for one run (default: 1G)"}};
}

void read_verifier(const Arguments& arguments, RoleOptions& roles) {
  if (arguments.has("--no-listen"))
    throw InputError("volunteers must be able to dial a verifier; leave out --no-listen");
  if (arguments.has("--cluster")) throw InputError("volunteers are not sold in the market; leave out --cluster");
  VerifierOptions& options = roles.verifier.emplace();
  trust::Policy& policy = options.policy;
  policy.scheme = arguments.choice<trust::Scheme>("--scheme", trust::scheme_names).value_or(policy.scheme);
  policy.saboteurs = arguments.number("--saboteurs", saboteurs_min, saboteurs_max).value_or(policy.saboteurs);
  policy.saboteurs_return = arguments.has("--saboteurs-return");
  policy.check_rate = arguments.number("--spot-checks", 0, check_rate_max).value_or(policy.check_rate);
  options.answer_bytes_max = arguments.size("--answer-limit").value_or(options.answer_bytes_max);
}

}  // namespace artel::cli

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace artel::trust {

/// Whom a draw prefers, as far as the error bound allows.
enum class Scheme : std::uint8_t {
  round_robin,  // The least busy, and among equals those who were asked longest ago.
  fastest,      // Those who would answer soonest.
  credible,     // The least busy, and among equals the most credible.
};

inline constexpr std::array<std::string_view, 3> scheme_names{"round-robin", "fastest", "credible"};

struct Policy {
  Scheme scheme = Scheme::credible;
  /// The share of volunteers that is assumed to sabotage, below a half. More is safer, and takes more votes.
  double saboteurs = 0.2;
  /// The share of workunits that we run ourselves too, if a core is free. More catches saboteurs who fill a vote
  /// sooner.
  double check_rate = 0.1;
  /// One that is caught can get another credential, so passed checks say less.
  bool saboteurs_return = false;
};

/// The chance that a volunteer's next answer is right, if saboteurs lie at a steady rate.
double credibility_after(std::uint64_t checks_passed, const Policy& policy);

/// A group of equal answers weighs the product of its volunteers' odds.
constexpr double odds_of(double credibility) { return credibility / (1 - credibility); }

/// One less the credibility of a group, beside others that weigh `rivals` together.
constexpr double doubt_of(double weight, double rivals) { return (1 + rivals) / (1 + rivals + weight); }

/// How many new volunteers must agree for an answer to be wrong no more often than this.
std::size_t newcomers_needed(double error, const Policy& policy);

}  // namespace artel::trust

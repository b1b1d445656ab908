#include "sim/sweep/crowd.hpp"

#include <doctest/doctest.h>

namespace artel::sim {
namespace {

Crowd one_in_five(double lie_rate, Cunning cunning = Cunning::steady) {
  Crowd crowd{.cunning = cunning, .lie_rate = lie_rate, .tasks = 250, .subtasks = 25, .error = 0.01, .own_seconds = 1};
  for (int number = 0; number < 25; ++number) crowd.members.push_back({1 + (0.1 * number), number % 5 == 0});
  return crowd;
}

}  // namespace

TEST_CASE("ten volunteers, of whom the third and sixth sabotage, give five right answers") {
  for (std::size_t scheme = 0; scheme < trust::scheme_names.size(); ++scheme) {
    for (const std::optional<double> own_seconds : {std::optional(1.0), std::optional<double>()}) {
      Harvest harvest;
      for (std::uint64_t seed = 1; seed <= 50; ++seed)
        play_credibility(ten_volunteers(own_seconds), {.scheme = static_cast<trust::Scheme>(scheme)}, seed, harvest);
      CHECK(harvest.results == 250);
      CHECK(harvest.wrong + harvest.missing + harvest.honest_blacklisted == 0);
      CHECK(harvest.saboteurs_blacklisted >= 50);
    }
  }
}

TEST_CASE("steady saboteurs stay under the bound, at under half the work of a majority vote") {
  REQUIRE(majority_needed(0.001, 0.2) == 11);
  for (const double lie_rate : {0.02, 0.1, 1.0}) {
    const Crowd crowd = one_in_five(lie_rate);
    Harvest credibility;
    Harvest majority;
    play_credibility(crowd, {.scheme = trust::Scheme::round_robin}, 1, credibility);
    play_majority(crowd, majority_needed(crowd.error, 0.2), 1, majority);
    CHECK(static_cast<double>(credibility.wrong) < crowd.error * static_cast<double>(credibility.results));
    CHECK(credibility.missing + credibility.honest_blacklisted + majority.missing == 0);
    CHECK(2 * credibility.runs < majority.runs);
  }
}

TEST_CASE("saboteurs who behave until trusted get wrong results through, until spot-checks catch them") {
  Harvest checked;
  Harvest unchecked;
  play_credibility(one_in_five(1, Cunning::sleeper), {.scheme = trust::Scheme::round_robin}, 1, checked);
  play_credibility(one_in_five(1, Cunning::sleeper), {.scheme = trust::Scheme::round_robin, .check_rate = 0}, 1,
                   unchecked);
  CHECK(checked.saboteurs_blacklisted == 5);
  CHECK(checked.done_again > 0);
  CHECK(checked.wrong > 0);
  CHECK(unchecked.wrong > 2 * checked.wrong);
}

}  // namespace artel::sim

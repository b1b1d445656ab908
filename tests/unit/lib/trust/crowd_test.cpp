#include "sim/sweep/crowd.hpp"

#include <doctest/doctest.h>

namespace artel::sim {
namespace {

/// The saboteurs are by far the fastest.
Crowd one_in_five(Crowd crowd) {
  crowd.tasks = 200;
  crowd.subtasks = 25;
  for (int number = 0; number < 40; ++number) {
    const bool is_saboteur = number % 5 == 0;
    crowd.members.push_back({is_saboteur ? 0.01 : 1 + (0.1 * number), is_saboteur});
  }
  return crowd;
}

double error_of(const Harvest& harvest) {
  return static_cast<double>(harvest.wrong) / static_cast<double>(harvest.results);
}

}  // namespace

TEST_CASE("ten volunteers, of whom the third and sixth sabotage, give five right answers") {
  for (std::size_t scheme = 0; scheme < trust::scheme_names.size(); ++scheme) {
    for (const std::optional<double> own_seconds : {std::optional(1.0), std::optional<double>()}) {
      Harvest harvest;
      for (std::uint64_t seed = 1; seed <= 50; ++seed)
        play_credibility(ten_volunteers(own_seconds), {.scheme = static_cast<trust::Scheme>(scheme)}, seed, harvest);
      CHECK(harvest.results == 250);
      CHECK(harvest.wrong + harvest.missing + harvest.honest_barred == 0);
      CHECK(harvest.saboteurs_barred >= 50);
    }
  }
}

TEST_CASE("whatever saboteurs do, the error stays under the bound, at under half the work of a majority vote") {
  REQUIRE(majority_needed(0.001, 0.2) == 11);
  const std::vector<Crowd> adversaries{
      {.lie_rate = 0.02, .own_seconds = 1},
      {.cunning = Cunning::concerted, .lie_rate = 0.02, .own_seconds = 1},
      {.cunning = Cunning::sleeper, .own_seconds = 1},
      {.cunning = Cunning::grouped},
      {.saboteurs_return = true, .own_seconds = 1},
  };
  for (std::size_t index = 0; index < adversaries.size(); ++index) {
    CAPTURE(index);
    const Crowd crowd = one_in_five(adversaries[index]);
    Harvest drawn;
    Harvest majority;
    play_credibility(crowd, {.scheme = trust::Scheme::fastest}, 1, drawn);
    play_majority(crowd, 11, 1, majority);
    CHECK(error_of(drawn) <= crowd.error);
    CHECK(drawn.missing + drawn.honest_barred + majority.missing == 0);
    CHECK(2 * drawn.runs < majority.runs);
  }
}

TEST_CASE("saboteurs who lie only when they fill a vote are never caught, and stay under the bound") {
  Crowd crowd = one_in_five({.cunning = Cunning::grouped, .error = 0.01, .own_seconds = 1});
  SUBCASE("among honest volunteers who agree") {}
  SUBCASE("though half of the honest are barred") {
    crowd.commands = 1;
    for (std::size_t index = 0; index < 20; ++index) crowd.members[index].differs = !crowd.members[index].is_saboteur;
  }
  Harvest harvest;
  play_credibility(crowd, {.scheme = trust::Scheme::fastest}, 1, harvest);
  CHECK(harvest.wrong > 0);
  CHECK(error_of(harvest) < crowd.error);
  CHECK(harvest.honest_barred == 16 * crowd.commands);
  CHECK(harvest.saboteurs_barred + harvest.honest_blacklisted + harvest.missing == 0);
}

TEST_CASE("saboteurs who get blacklisted on purpose have few results done again") {
  Crowd crowd = one_in_five(
      {.cunning = Cunning::rerolling, .commands = 10, .saboteurs_return = true, .error = 0.01, .own_seconds = 1});
  crowd.tasks = 10;
  crowd.subtasks = 500;
  Harvest harvest;
  play_credibility(crowd, {}, 1, harvest);
  CHECK(harvest.done_again > 0);
  CHECK(harvest.done_again < harvest.results / 10);
  CHECK(error_of(harvest) < crowd.error);
}

}  // namespace artel::sim

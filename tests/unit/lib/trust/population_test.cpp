#include "sim/sweep/population.hpp"

#include <doctest/doctest.h>

namespace artel::sim {
namespace {

/// The saboteurs are by far the fastest.
Population one_in_five(Population population) {
  population.tasks = 200;
  population.subtasks = 25;
  for (int number = 0; number < 40; ++number) {
    const bool is_saboteur = number % 5 == 0;
    population.members.push_back({is_saboteur ? 0.01 : 1 + (0.1 * number), is_saboteur});
  }
  return population;
}

double error_of(const Totals& totals) {
  return static_cast<double>(totals.wrong) / static_cast<double>(totals.results);
}

}  // namespace

TEST_CASE("ten volunteers, of whom the third and sixth sabotage, give five right answers") {
  for (std::size_t scheme = 0; scheme < trust::scheme_names.size(); ++scheme) {
    for (const std::optional<double> own_seconds : {std::optional(1.0), std::optional<double>()}) {
      Totals totals;
      for (std::uint64_t seed = 1; seed <= 50; ++seed)
        simulate_credibility(ten_volunteers(own_seconds), {.scheme = static_cast<trust::Scheme>(scheme)}, seed, totals);
      CHECK(totals.results == 250);
      CHECK(totals.wrong + totals.missing + totals.honest_barred == 0);
      CHECK(totals.saboteurs_barred >= 50);
    }
  }
}

TEST_CASE("whatever saboteurs do, the error stays under the bound, at under half the work of a majority vote") {
  REQUIRE(majority_needed(0.001, 0.2) == 11);
  const std::vector<Population> adversaries{
      {.lie_rate = 0.02, .own_seconds = 1},
      {.strategy = Strategy::concerted, .lie_rate = 0.02, .own_seconds = 1},
      {.strategy = Strategy::sleeper, .own_seconds = 1},
      {.strategy = Strategy::grouped},
      {.saboteurs_return = true, .own_seconds = 1},
  };
  for (std::size_t index = 0; index < adversaries.size(); ++index) {
    CAPTURE(index);
    const Population population = one_in_five(adversaries[index]);
    Totals drawn;
    Totals majority;
    simulate_credibility(population, {.scheme = trust::Scheme::fastest}, 1, drawn);
    simulate_majority(population, 11, 1, majority);
    CHECK(error_of(drawn) <= population.error);
    CHECK(drawn.missing + drawn.honest_barred + majority.missing == 0);
    CHECK(2 * drawn.runs < majority.runs);
  }
}

TEST_CASE("saboteurs who lie only when they fill a vote are never caught, and stay under the bound") {
  Population population = one_in_five({.strategy = Strategy::grouped, .error = 0.01, .own_seconds = 1});
  SUBCASE("among honest volunteers who agree") {}
  SUBCASE("though half of the honest are barred") {
    population.commands = 1;
    for (std::size_t index = 0; index < 20; ++index)
      population.members[index].differs = !population.members[index].is_saboteur;
  }
  Totals totals;
  simulate_credibility(population, {.scheme = trust::Scheme::fastest}, 1, totals);
  CHECK(totals.wrong > 0);
  CHECK(error_of(totals) < population.error);
  CHECK(totals.honest_barred == 16 * population.commands);
  CHECK(totals.saboteurs_barred + totals.honest_blacklisted + totals.missing == 0);
}

TEST_CASE("saboteurs who get blacklisted on purpose have few results done again") {
  Population population = one_in_five(
      {.strategy = Strategy::rerolling, .commands = 10, .saboteurs_return = true, .error = 0.01, .own_seconds = 1});
  population.tasks = 10;
  population.subtasks = 500;
  Totals totals;
  simulate_credibility(population, {}, 1, totals);
  CHECK(totals.done_again > 0);
  CHECK(totals.done_again < totals.results / 10);
  CHECK(error_of(totals) < population.error);
}

}  // namespace artel::sim

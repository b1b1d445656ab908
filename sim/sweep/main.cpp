// Sweeps populations of volunteers against the three schemes and plain majority voting. docs/operating/volunteers.md
// reads the table.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/random.hpp"
#include "sim/sweep/population.hpp"

namespace {

using namespace artel;
using namespace artel::sim;

constexpr double acceptable_error = 0.001;
constexpr std::size_t population_size = 50;
/// A population is then replaced by a new one. With no end to it, every saboteur would be caught early and the rest be
/// easy.
constexpr std::size_t results_per_population = 10'000;

/// What sets a row's population apart from one of steady saboteurs.
struct Adversary {
  std::string_view name;
  std::vector<double> lie_rates{1};
  Strategy strategy = Strategy::steady;
  std::optional<double> seconds;  // That each saboteur takes. If none, as long as anybody.
  bool has_one_task = false;
  bool returns = false;
  bool verifier_can_run = true;
  std::size_t commands = 0;
  std::size_t differing = 0;  // Honest volunteers whose machines give other bytes for one command.
  double honest_stretch = 1;  // Multiplies the time that the honest take.
};

struct Point {
  Adversary adversary;
  double share = 0;
  double lie_rate = 1;
  double ratio = 1;  // Volunteers to the subtasks of a task.
};

struct Options {
  std::uint64_t results = 100'000;
  std::uint64_t seed = 1;
};

std::vector<Point> all_points() {
  const Adversary steady{.name = "steady", .lie_rates = {0.005, 0.01, 0.1, 1}};
  const std::vector<Adversary> others{
      {.name = "concerted", .lie_rates = {0.01, 0.1}, .strategy = Strategy::concerted},
      {.name = "fast", .lie_rates = {0.01, 0.1}, .seconds = 0.5},
      {.name = "one-task", .lie_rates = {0.1, 1}, .has_one_task = true},
      {.name = "sleeper", .lie_rates = {0.1, 1}, .strategy = Strategy::sleeper},
      {.name = "grouped", .strategy = Strategy::grouped, .seconds = 0.01},
      {.name = "rushing", .strategy = Strategy::grouped, .seconds = 0.01, .honest_stretch = 4},
      {.name = "returning", .seconds = 0.01, .returns = true},
      {.name = "no-own-run", .seconds = 0.01, .returns = true, .verifier_can_run = false},
      {.name = "rerolling", .strategy = Strategy::rerolling, .seconds = 0.01, .returns = true, .commands = 10},
      {.name = "differing", .strategy = Strategy::grouped, .seconds = 0.01, .commands = 2, .differing = 10},
  };
  std::vector<Point> points;
  for (const double ratio : {0.1, 1.0, 5.0}) {
    const auto add = [&](const Adversary& adversary, double share) {
      for (const double lie_rate : adversary.lie_rates) points.push_back({adversary, share, lie_rate, ratio});
    };
    points.push_back({steady, 0, 0, ratio});
    for (const double share : {0.1, 0.2, 0.4}) add(steady, share);
    for (const Adversary& adversary : others) add(adversary, 0.2);
    add({.name = "grouped", .strategy = Strategy::grouped, .seconds = 0.01}, 0.4);
  }
  return points;
}

Population draw_population(const Point& point, Random& random) {
  const Adversary& adversary = point.adversary;
  Population population{.strategy = adversary.strategy,
                        .lie_rate = point.lie_rate,
                        .subtasks = static_cast<std::size_t>(std::lround(population_size / point.ratio)),
                        .commands = adversary.commands,
                        .saboteurs_return = adversary.returns,
                        .error = acceptable_error};
  if (adversary.verifier_can_run) population.own_seconds = 1;
  population.tasks = adversary.has_one_task ? 1 : results_per_population / population.subtasks;
  const auto saboteurs = static_cast<std::size_t>(std::lround(point.share * population_size));
  for (std::size_t index = 0; index < population_size; ++index) {
    const bool is_saboteur = index < saboteurs;
    const double seconds = 0.5 + (4.5 * random.fraction());
    population.members.push_back(
        {is_saboteur ? adversary.seconds.value_or(seconds) : seconds * adversary.honest_stretch, is_saboteur,
         index >= population_size - adversary.differing});
    std::swap(population.members.back(), population.members[random.below(index + 1)]);
  }
  return population;
}

template <class Simulate>
Totals totals_of(const Point& point, const Options& options, Simulate simulate) {
  Totals totals;
  for (Random random(options.seed); totals.results < options.results;) {
    const Population population = draw_population(point, random);
    simulate(population, random.next(), totals);
  }
  return totals;
}

void print_row(const Point& point, std::string_view method, const Totals& totals, const Totals& majority) {
  const auto per_result = [](const Totals& of, double sum) { return sum / static_cast<double>(of.results); };
  const double error = per_result(totals, static_cast<double>(totals.wrong));
  const double slowdown = per_result(totals, totals.runs);
  std::string remarks;
  if (error > acceptable_error) remarks += " over-the-bound";
  if (&totals != &majority && 2 * slowdown >= per_result(majority, majority.runs)) remarks += " over-half-the-work";
  if (totals.honest_blacklisted > 0) remarks += " honest-blacklisted";
  if (totals.missing > 0) remarks += " unfinished";
  fmt::print("{:<10} {:>5} {:>5} {:>5}  {:<11} {:>7} {:>8.5f} {:>8.2f} {:>7.1f} {}\n", point.adversary.name,
             point.share, point.lie_rate, point.ratio, method, totals.results, error, slowdown,
             per_result(totals, totals.seconds) * population_size / point.ratio, remarks);
}

void print_ten_volunteers() {
  constexpr int trials = 1000;
  for (std::size_t scheme = 0; scheme < trust::scheme_names.size(); ++scheme) {
    Totals sum;
    for (int seed = 0; seed < trials; ++seed)
      simulate_credibility(ten_volunteers(1), {.scheme = static_cast<trust::Scheme>(scheme)}, seed, sum);
    fmt::print("# ten volunteers, two saboteurs, five subtasks: {} ends at {:.1f}, with {} of {} right\n",
               trust::scheme_names[scheme], sum.seconds / trials, sum.results - sum.wrong - sum.missing, sum.results);
  }
}

std::optional<Options> read_options(const std::vector<std::string_view>& words) {
  Options options;
  if (words.size() % 2 != 0) return std::nullopt;
  for (std::size_t index = 0; index < words.size(); index += 2) {
    if (words[index] != "--results" && words[index] != "--seed") return std::nullopt;
    std::uint64_t& value = words[index] == "--seed" ? options.seed : options.results;
    const std::string_view number = words[index + 1];
    const auto [end, problem] = std::from_chars(number.begin(), number.end(), value);
    if (problem != std::errc() || end != number.end() || value == 0) return std::nullopt;
  }
  return options;
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<Options> options = read_options({argv + 1, argv + argc});
  if (!options) {
    fmt::print(stderr, "usage: artel-sweep [--results N] [--seed N]    at least N results a point (default: 100000)\n");
    return 2;
  }

  print_ten_volunteers();
  const std::size_t needed = majority_needed(acceptable_error, trust::Policy{}.saboteurs);
  fmt::print("# {} volunteers, verify {}, a share of {} assumed to sabotage; a majority is {} equal answers\n",
             population_size, acceptable_error, trust::Policy{}.saboteurs, needed);
  fmt::print("SABOTEURS  SHARE  LIES RATIO  METHOD      RESULTS    ERROR SLOWDOWN  FINISH\n");
  for (const Point& point : all_points()) {
    const Totals majority =
        totals_of(point, *options, [needed](const Population& population, std::uint64_t seed, Totals& sum) {
          simulate_majority(population, needed, seed, sum);
        });
    for (std::size_t scheme = 0; scheme < trust::scheme_names.size(); ++scheme) {
      const Totals totals =
          totals_of(point, *options, [scheme](const Population& population, std::uint64_t seed, Totals& sum) {
            simulate_credibility(population, {.scheme = static_cast<trust::Scheme>(scheme)}, seed, sum);
          });
      print_row(point, trust::scheme_names[scheme], totals, majority);
    }
    print_row(point, "majority", majority, majority);
  }
}

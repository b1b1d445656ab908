// Sweeps crowds of volunteers against the three schemes and plain majority voting. docs/volunteers.md reads the table.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/random.hpp"
#include "sim/sweep/crowd.hpp"

namespace {

using namespace artel;
using namespace artel::sim;

constexpr double acceptable_error = 0.001;
constexpr std::size_t crowd_size = 50;
/// A crowd is then replaced by a new one. With no end to it, every saboteur would be caught early and the rest be easy.
constexpr std::size_t results_per_crowd = 10'000;

struct Point {
  std::string_view saboteurs;
  double share = 0;
  double lie_rate = 1;
  double ratio = 1;  // Volunteers to the subtasks of a task.
};

std::vector<Point> all_points() {
  std::vector<Point> points;
  for (const double ratio : {0.1, 1.0, 5.0}) {
    points.push_back({"steady", 0, 0, ratio});
    for (const double share : {0.1, 0.2, 0.4}) {
      for (const double lie_rate : {0.005, 0.01, 0.1, 1.0}) points.push_back({"steady", share, lie_rate, ratio});
    }
    for (const std::string_view saboteurs : {"concerted", "fast"}) {
      for (const double lie_rate : {0.01, 0.1}) points.push_back({saboteurs, 0.2, lie_rate, ratio});
    }
    for (const double lie_rate : {0.1, 1.0}) points.push_back({"one-task", 0.2, lie_rate, ratio});
    for (const double lie_rate : {0.1, 1.0}) points.push_back({"sleeper", 0.2, lie_rate, ratio});
  }
  return points;
}

Crowd draw_crowd(const Point& point, Random& random) {
  Crowd crowd{.lie_rate = point.lie_rate,
              .subtasks = static_cast<std::size_t>(std::lround(crowd_size / point.ratio)),
              .error = acceptable_error,
              .own_seconds = 1};
  crowd.tasks = point.saboteurs == "one-task" ? 1 : results_per_crowd / crowd.subtasks;
  if (point.saboteurs == "concerted") crowd.cunning = Cunning::concerted;
  if (point.saboteurs == "sleeper") crowd.cunning = Cunning::sleeper;
  const auto saboteurs = static_cast<std::size_t>(std::lround(point.share * crowd_size));
  for (std::size_t index = 0; index < crowd_size; ++index) {
    const bool is_saboteur = index < saboteurs;
    const double spread = is_saboteur && point.saboteurs == "fast" ? 0 : 4.5;
    crowd.members.push_back({0.5 + (spread * random.fraction()), is_saboteur});
    std::swap(crowd.members.back(), crowd.members[random.below(index + 1)]);
  }
  return crowd;
}

template <class Play>
Harvest harvest_of(const Point& point, std::size_t results, Play play) {
  Harvest harvest;
  for (Random random(1); harvest.results < results;) {
    const Crowd crowd = draw_crowd(point, random);
    play(crowd, random.next(), harvest);
  }
  return harvest;
}

void print_row(const Point& point, std::string_view method, const Harvest& harvest, const Harvest& majority) {
  const auto per_result = [](const Harvest& of, double sum) { return sum / static_cast<double>(of.results); };
  const double error = per_result(harvest, static_cast<double>(harvest.wrong));
  const double slowdown = per_result(harvest, harvest.runs);
  std::string remarks;
  if (error > acceptable_error) remarks += " over-the-bound";
  if (&harvest != &majority && 2 * slowdown >= per_result(majority, majority.runs)) remarks += " over-half-the-work";
  if (harvest.honest_blacklisted > 0) remarks += " honest-blacklisted";
  if (harvest.missing > 0) remarks += " unfinished";
  fmt::print("{:<9} {:>5} {:>5} {:>5}  {:<11} {:>7} {:>8.5f} {:>8.2f} {:>7.1f} {}\n", point.saboteurs, point.share,
             point.lie_rate, point.ratio, method, harvest.results, error, slowdown,
             per_result(harvest, harvest.seconds) * crowd_size / point.ratio, remarks);
}

void print_ten_volunteers() {
  constexpr int plays = 1000;
  for (std::size_t scheme = 0; scheme < trust::scheme_names.size(); ++scheme) {
    Harvest sum;
    for (int seed = 0; seed < plays; ++seed)
      play_credibility(ten_volunteers(1), {.scheme = static_cast<trust::Scheme>(scheme)}, seed, sum);
    fmt::print("# ten volunteers, two saboteurs, five subtasks: {} ends at {:.1f}, with {} of {} right\n",
               trust::scheme_names[scheme], sum.seconds / plays, sum.results - sum.wrong - sum.missing, sum.results);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::size_t results = 100'000;
  if (const std::vector<std::string_view> words(argv + 1, argv + argc); !words.empty()) {
    const std::string_view count = words.back();
    const auto [end, problem] = std::from_chars(count.begin(), count.end(), results);
    if (words.size() != 2 || words[0] != "--results" || problem != std::errc() || end != count.end() || results == 0) {
      fmt::print(stderr, "usage: artel-sweep [--results N]    at least N results a point (default: 100000)\n");
      return 2;
    }
  }

  print_ten_volunteers();
  const std::size_t needed = majority_needed(acceptable_error, trust::Policy{}.saboteurs);
  fmt::print("# {} volunteers, verify {}, a share of {} assumed to sabotage; a majority is {} equal answers\n",
             crowd_size, acceptable_error, trust::Policy{}.saboteurs, needed);
  fmt::print("SABOTEURS SHARE  LIES RATIO  METHOD      RESULTS    ERROR SLOWDOWN  FINISH\n");
  for (const Point& point : all_points()) {
    const Harvest majority = harvest_of(point, results, [needed](const Crowd& crowd, std::uint64_t seed, Harvest& sum) {
      play_majority(crowd, needed, seed, sum);
    });
    for (std::size_t scheme = 0; scheme < trust::scheme_names.size(); ++scheme) {
      const Harvest harvest =
          harvest_of(point, results, [scheme](const Crowd& crowd, std::uint64_t seed, Harvest& sum) {
            play_credibility(crowd, {.scheme = static_cast<trust::Scheme>(scheme)}, seed, sum);
          });
      print_row(point, trust::scheme_names[scheme], harvest, majority);
    }
    print_row(point, "majority", majority, majority);
  }
}

#include "lib/journal/deaths.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "lib/journal/tuning.hpp"

namespace artel {
namespace {

/// A board counts in heartbeats, and its word is a little old.
constexpr Duration pool_counts_lag = 1s;
/// A verdict comes this long after a kill.
constexpr Duration time_to_notice = 250ms;
constexpr Duration shortest_run = 10ms;

struct Toll {
  std::size_t deaths = 0;
  double seconds = 0;  // In which they fell.
};

/// That so many of the deaths fall by chance in some stretch of time as short as the subtask's.
double chance_of(const Toll& own, const Toll& all) {
  const double share = std::clamp(own.seconds / all.seconds, 1e-9, 1 - 1e-9);
  const auto deaths = static_cast<double>(all.deaths);
  double log_of_term = deaths * std::log1p(-share);
  double tail = 0;
  for (std::size_t count = 1; count <= all.deaths; ++count) {
    const auto among = static_cast<double>(count);
    log_of_term += std::log((deaths - among + 1) / among * share / (1 - share));
    if (count >= own.deaths) tail += std::exp(log_of_term);
  }
  return tail / share;
}

bool is_proof(const Toll& own, const Toll& all) {
  return own.deaths >= deaths_min && (own.deaths >= deaths_max || chance_of(own, all) < chance_max);
}

/// The pool's since the community was founded, if the board can tell; or else the community's own.
Toll toll_of_all(const View& view, Duration now, const PoolCounts& pool) {
  Toll all;
  for (const auto& [seat, member] : view.roster().all()) {
    if (!member.joined) continue;
    if (member.standing.liveness == Liveness::lost) ++all.deaths;
    all.seconds += std::max(to_seconds((member.is_live() ? now : member.standing_since) - member.joined_at), 0.0);
  }
  const Duration span = now - view.roster()[view.founder()].joined_at;
  if (!pool.agents || pool.departures.span + pool_counts_lag < span) return {all.deaths, all.seconds + seconds_of_calm};
  const auto deaths = std::ranges::count_if(pool.departures.ages, [span](Duration age) { return age <= span; });
  const double calm = std::clamp(*pool.agents * to_seconds(pool.departures.span - span), 0.0, seconds_of_calm);
  return {std::max(all.deaths, static_cast<std::size_t>(deaths)),
          std::max(all.seconds, *pool.agents * to_seconds(span)) + calm};
}

/// A long subtask meets many deaths, and while it gains ground between them it will end.
std::vector<OpenRun> fruitless_lost_runs(const View& view, SubtaskId subtask) {
  std::vector<OpenRun> lost = view.runs_on(Liveness::lost, subtask);
  std::ranges::stable_sort(lost, {}, &OpenRun::since);
  std::vector<OpenRun> fruitless;
  for (auto run = lost.begin(); run != lost.end(); ++run) {
    const Duration next = run + 1 == lost.end() ? view.checkpoints().saved(subtask) : run[1].resumed;
    if (next <= run->resumed) fruitless.push_back(*run);
  }
  return fruitless;
}

}  // namespace

Deadliness deadliness_of(const View& view, SubtaskId subtask, Duration now, const PoolCounts& pool,
                         std::optional<std::uint32_t> blame_after) {
  const std::vector<OpenRun> fatal = fruitless_lost_runs(view, subtask);
  if (blame_after) {
    if (fatal.size() >= *blame_after) return Deadliness::proven;
    return fatal.size() + 1 == *blame_after ? Deadliness::suspected : Deadliness::none;
  }
  if (fatal.size() + 1 < deaths_min) return Deadliness::none;

  Toll own{fatal.size()};
  std::set<std::string> victims;
  for (const OpenRun& run : fatal) {
    own.seconds +=
        to_seconds(std::max(view.roster()[run.seat].standing_since - time_to_notice - run.since, shortest_run));
    victims.insert(view.roster()[run.seat].agent);
  }
  const Toll all = toll_of_all(view, now, pool);

  const SeatId last = std::ranges::max(fatal, {}, &OpenRun::since).seat;
  const bool was_alone = view.workload(last).busy_cores == view.graph().needs(subtask).cores;
  Duration first_death = now;
  for (const OpenRun& run : fatal) first_death = std::min(first_death, view.roster()[run.seat].standing_since);
  // One that has started since then shows that the dead are replaced.
  const bool has_emptied_the_pool = pool.agents == 1 && pool.uptime + pool_counts_lag / 2 >= now - first_death &&
                                    victims.size() >= deaths_min && own.deaths == all.deaths;
  if (has_emptied_the_pool || is_proof(own, all)) return was_alone ? Deadliness::proven : Deadliness::suspected;
  const double usual = own.seconds / static_cast<double>(own.deaths);
  return is_proof({own.deaths + 1, own.seconds + usual}, {all.deaths + 1, all.seconds + usual}) ? Deadliness::suspected
                                                                                                : Deadliness::none;
}

}  // namespace artel

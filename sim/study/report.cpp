#include "sim/study/report.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace artel::sim {
namespace {

constexpr std::size_t events_parts = 60;

/// How many of each kind of spell a node is in, and its speed.
struct Counts {
  double online = 0;
  double useful = 0;
  double lost = 0;
  double transfers = 0;
  double speed = 0;

  void add_to(Shares& seconds, double lasting) const {
    lasting *= speed;
    const double free = std::max(online - useful - lost, 0.0);
    seconds.useful += useful * lasting;
    seconds.lost += lost * lasting;
    seconds.transfers += std::min(free, transfers) * lasting;
    seconds.idle += std::max(free - transfers, 0.0) * lasting;
  }
};

struct Turn {
  std::size_t node = 0;
  Duration at{};
  double Counts::* count = nullptr;
  double by = 0;
};

std::vector<Turn> turns_in(const Record& record) {
  std::vector<Turn> turns;
  const auto add = [&turns](const std::vector<Record::Spell>& spells, double Counts::* count) {
    for (const Record::Spell& spell : spells) {
      turns.push_back({spell.node, spell.from, count, 1.0 * spell.cores});
      turns.push_back({spell.node, spell.until, count, -1.0 * spell.cores});
    }
  };
  add(record.online, &Counts::online);
  add(record.useful, &Counts::useful);
  add(record.lost, &Counts::lost);
  add(record.transfers, &Counts::transfers);
  std::map<std::size_t, double> speeds;
  for (const auto& [node, from, speed] : record.speeds)
    turns.push_back({node, std::min(from, record.length), &Counts::speed, speed - std::exchange(speeds[node], speed)});
  for (const auto& [node, speed] : speeds) turns.push_back({node, record.length, &Counts::speed, -speed});
  std::ranges::sort(turns, {}, [](const Turn& turn) { return std::pair(turn.node, turn.at); });
  return turns;
}

void normalise(Shares& shares) {
  const double all = shares.useful + shares.lost + shares.transfers + shares.idle;
  if (all > 0) shares = {shares.useful / all, shares.lost / all, shares.transfers / all, shares.idle / all};
}

void measure_loads(const Record& record, Report& report) {
  report.events.resize(events_parts);
  const double part_length = to_seconds(report.until - report.from) / events_parts;
  if (part_length <= 0) return;
  const auto in_parts = [&](Duration time) {
    return std::clamp(to_seconds(time - report.from) / part_length, 0.0, 1.0 * events_parts);
  };
  Counts counts;  // Back at zero after each node's last turn.
  double since = 0;
  for (const Turn& turn : turns_in(record)) {
    const double now = in_parts(turn.at);
    for (auto part = static_cast<std::size_t>(since); static_cast<double>(part) < now; ++part) {
      const double lasting = std::min(now, static_cast<double>(part + 1)) - std::max(since, static_cast<double>(part));
      counts.add_to(report.events[part], lasting);
      counts.add_to(report.shares, lasting);
    }
    counts.*turn.count += turn.by;
    since = now;
  }
  normalise(report.shares);
  std::ranges::for_each(report.events, normalise);
}

}  // namespace

Report report_on(const Scenario& scenario, std::string scheduler, const Record& record) {
  Report report{.scheduler = std::move(scheduler),
                .reshuffles = record.reshuffles,
                .file_bytes = static_cast<std::uint64_t>(record.file_bytes),
                .traffic = record.traffic};
  Duration last_ending{};
  for (std::size_t task = 0; const Arrival& arrival : scenario.arrivals) {
    const Task& posted = arrival.workload.task;
    Report::Outcome& outcome = report.tasks.emplace_back(Report::Outcome{posted.name, arrival.at, posted.deadline});
    const std::optional<Duration>& done_at = record.done_at[task++];
    if (!done_at) continue;
    outcome.elapsed = *done_at - arrival.at;
    last_ending = std::max(last_ending, *done_at);
    ++report.done;
  }
  report.on_time = static_cast<double>(std::ranges::count_if(report.tasks, &Report::Outcome::is_on_time)) /
                   static_cast<double>(report.tasks.size());
  const Duration first_arrival = scenario.arrivals.front().at;
  if (report.done == report.tasks.size()) report.makespan = last_ending - first_arrival;
  report.from = scenario.measure_from.value_or(first_arrival);
  report.until = std::max(scenario.measure_until.value_or(report.makespan ? last_ending : record.length), report.from);
  for (const Record::Spell& spell : record.online) report.node_seconds += to_seconds(spell.until - spell.from);
  measure_loads(record, report);
  return report;
}

}  // namespace artel::sim

#include "lib/plan/list_planner.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "lib/graph/strips.hpp"
#include "lib/plan/fit.hpp"
#include "lib/plan/ranks.hpp"
#include "lib/plan/shortlist.hpp"

namespace artel {
namespace {

/// More than fetching costs, in time and price together, or all that follows a slow node's file would stay there.
constexpr int export_price = transfer_price + 2;

class Planner {
 public:
  Planner(const Graph& graph, const Situation& situation)
      : graph_(graph), situation_(situation), shortlist_(situation.workers) {
    for (const Offer& offer : situation.workers) cores_free_at_.emplace_back(offer.resources.cores);
    for (const Offer& offer : situation.workers) best_link_ = std::max(best_link_, offer.bytes_per_second);
    for (const Offer& offer : situation.workers)
      has_a_slow_link_ |= is_far_slower_link(offer.bytes_per_second, best_link_);
    for (const Situation::Running& run : situation.running) occupy(run.subtask, run.worker, 0s, run.remaining);
  }

  Duration length() const { return length_; }

  std::optional<WorkerId> place(const Backlog::Item& item) {
    const SubtaskId subtask = item.subtask;
    for (const SubtaskId parent : graph_[subtask].after) {
      if (!graph_.is_command(parent)) pass_through(parent);
    }
    const std::optional<WorkerId> owner = situation_.owner(subtask);
    const std::vector<Import> imports = imports_from(subtask);
    std::optional<Option> best;
    const auto consider = [&](WorkerId worker) {
      Option option = weigh(subtask, worker);
      option.score += export_price * export_delay(item.export_bytes, situation_.workers[worker]);
      for (const Import& each : imports) {
        if (!situation_.fits(worker, each.reader)) option.score += transfer_price * each.delay;
      }
      if (worker != owner) option.score += 1us;
      option.score += dislike(subtask, worker);
      if (!best || std::pair(option.score, worker) < std::pair(best->score, best->worker)) best = option;
    };
    const auto fits = [&](WorkerId worker) { return situation_.fits(worker, subtask); };
    item.pin ? consider(*item.pin) : shortlist_.for_each(favoured_for(subtask, owner), fits, consider);
    if (!best) return std::nullopt;

    occupy(subtask, best->worker, best->start, best->end);
    for (const FileId input : graph_[subtask].inputs) {
      std::vector<WorkerId>& holders = facts_of(input).holders;
      if (std::ranges::find(holders, best->worker) == holders.end()) holders.push_back(best->worker);
    }
    return best->worker;
  }

 private:
  struct Option {
    WorkerId worker{};
    Duration start{};
    Duration end{};
    Duration score{};
  };
  struct Import {
    SubtaskId reader{};
    Duration delay{};
  };
  struct Placement {
    std::optional<WorkerId> worker;
    Duration end{};
  };

  std::vector<WorkerId> favoured_for(SubtaskId subtask, std::optional<WorkerId> owner) {
    std::vector<WorkerId> favoured;
    if (situation_.workers.size() <= workers_weighed_max) return favoured;
    if (owner) favoured.push_back(*owner);
    for (const FileId input : graph_[subtask].inputs) {
      if (const std::vector<WorkerId>& holders = facts_of(input).holders; !holders.empty())
        favoured.push_back(holders.front());
    }
    return favoured;
  }

  /// Whoever shares a junction's many inputs must fetch most of them, so only their time counts and not their place.
  void pass_through(SubtaskId junction) {
    if (placed_.contains(junction)) return;
    Duration end{};
    graph_.for_each_parent(junction, [&](SubtaskId parent) { end = std::max(end, end_of(parent)); });
    placed_[junction] = {std::nullopt, end};
  }

  Option weigh(SubtaskId subtask, WorkerId worker) {
    const Offer& offer = situation_.workers[worker];
    Duration start = cores_free_at_[worker][cores_for(subtask, worker) - 1];
    Duration moving{};
    int hops = 0;
    for (const FileId input : graph_[subtask].inputs) {
      const Situation::FileFacts& facts = facts_of(input);
      const Offer& source = facts.holders.empty() ? offer : situation_.workers[facts.holders.front()];
      const bool here = std::ranges::find(facts.holders, worker) != facts.holders.end();
      const Duration transfer = here ? 0s : transfer_time(facts.bytes, source, offer);
      const auto& maker = graph_.task().files[input].maker;
      start = std::max(start, (maker ? end_of(*maker) : 0s) + transfer);
      moving += std::max<Duration>(transfer - hop_latency, 0s);
      hops += here ? 0 : 1;
    }
    for (const SubtaskId parent : graph_[subtask].after) {
      const auto placement = placed_.find(parent);
      if (placement == placed_.end()) continue;
      start = std::max(start, placement->second.end + (placement->second.worker == worker ? 0s : hop_latency));
    }
    const Duration end = start + offer.time_for(situation_.work[subtask]);
    return {worker, start, end, end + (transfer_price * moving) + (hops * hop_latency / 2)};
  }

  /// Enough to break a tie, even against a hop, and too little to cost the task much.
  Duration dislike(SubtaskId subtask, WorkerId worker) {
    const std::optional<Resources>& wish = graph_.task().rule_of(subtask).prefer;
    if (!wish) return 0s;
    std::vector<double>& distances = distances_[graph_[subtask].rule];
    if (distances.empty()) {
      std::vector<const Resources*> nodes;
      for (const Offer& offer : situation_.workers) nodes.push_back(&offer.resources);
      distances = distances_from(*wish, nodes);
    }
    return from_seconds(distances[index_of(worker)] * to_seconds(situation_.work[subtask]) / 100);
  }

  /// What is made behind a slow link must cross it sooner or later, or else draws all its readers in after it.
  Duration export_delay(std::uint64_t export_bytes, const Offer& offer) const {
    const auto bytes = static_cast<double>(export_bytes);
    return from_seconds((bytes / offer.bytes_per_second) - (bytes / best_link_));
  }

  /// A file whose one reader can run only behind a slow link is best made there too.
  std::vector<Import> imports_from(SubtaskId maker) const {
    std::vector<Import> imports;
    if (!has_a_slow_link_) return imports;
    for (const FileId output : graph_[maker].outputs) {
      const std::span<const SubtaskId> readers = graph_.readers(output);
      if (readers.size() != 1 || !graph_.is_command(readers.front())) continue;
      double rate = 0;
      for (const WorkerId worker : situation_.workers.ids()) {
        if (situation_.fits(worker, readers.front()))
          rate = std::max(rate, situation_.workers[worker].bytes_per_second);
      }
      if (rate > 0 && is_far_slower_link(rate, best_link_))
        imports.push_back({readers.front(), from_seconds(static_cast<double>(situation_.file(output).bytes) / rate)});
    }
    return imports;
  }

  std::size_t cores_for(SubtaskId subtask, WorkerId worker) const {
    return cores_taken(graph_.needs(subtask), situation_.workers[worker].resources);
  }

  void occupy(SubtaskId subtask, WorkerId worker, Duration start, Duration end) {
    // Of the cores that are free in time, take those that fell free last: the others keep their longer gaps.
    std::vector<Duration>& free_at = cores_free_at_[worker];
    const auto taken = static_cast<std::ptrdiff_t>(cores_for(subtask, worker));
    const auto last = std::max(std::ranges::upper_bound(free_at, start), free_at.begin() + taken);
    free_at.erase(last - taken, last);
    free_at.insert(std::ranges::upper_bound(free_at, end), static_cast<std::size_t>(taken), end);
    shortlist_.set_busy_until(worker, to_seconds(free_at.front()));

    placed_[subtask] = {worker, end};
    length_ = std::max(length_, end);
    for (const FileId output : graph_[subtask].outputs) facts_of(output).holders = {worker};
  }

  Duration end_of(SubtaskId subtask) const {
    const auto placement = placed_.find(subtask);
    return placement == placed_.end() ? 0s : placement->second.end;
  }

  Situation::FileFacts& facts_of(FileId file) {
    const auto [facts, is_new] = files_.try_emplace(file);
    if (is_new) facts->second = situation_.file(file);
    return facts->second;
  }

  const Graph& graph_;
  const Situation& situation_;
  Shortlist shortlist_;
  Table<WorkerId, std::vector<Duration>> cores_free_at_;  // Each sorted.
  std::unordered_map<SubtaskId, Placement> placed_;
  std::unordered_map<FileId, Situation::FileFacts> files_;
  std::unordered_map<RuleId, std::vector<double>> distances_;  // By worker.
  double best_link_ = 0;                                       // Bytes per second.
  bool has_a_slow_link_ = false;
  Duration length_{};
};

/// A file with one reader, such as a strip's state, can stay where it is if that reader does: then only what the reader
/// passes on has to leave.
void find_exports(const Graph& graph, const Situation& situation, std::vector<Backlog::Item>& items) {
  std::unordered_map<SubtaskId, std::uint64_t> exports;
  for (Backlog::Item& item : std::views::reverse(items)) {
    std::uint64_t later = 0;
    for (const FileId output : graph[item.subtask].outputs) {
      const std::span<const SubtaskId> readers = graph.readers(output);
      if (readers.empty() && !graph.is_result(output)) continue;
      const bool can_stay = !graph.is_result(output) && readers.size() == 1 && graph.is_command(readers.front()) &&
                            lead_of(graph, readers.front()) == item.subtask;
      if (can_stay) later = std::max(later, exports[readers.front()]);
      if (!can_stay) item.export_bytes += situation.file(output).bytes;
    }
    exports[item.subtask] = item.export_bytes = std::max(item.export_bytes, later);
  }
}

}  // namespace

Backlog backlog_of(const Graph& graph, const Situation& situation, std::size_t horizon) {
  if (situation.workers.empty()) return {};
  std::set<SubtaskId> running;
  for (const Situation::Running& run : situation.running) running.insert(run.subtask);
  const Table<SubtaskId, Duration> ranks = ranks_on(graph, situation.work, situation.workers);
  std::vector<SubtaskId> pending;
  for (const SubtaskId subtask : graph.subtasks()) {
    if (situation.work[subtask] > 0s && !running.contains(subtask)) pending.push_back(subtask);
  }

  const auto urgency = [&ranks](SubtaskId subtask) { return std::pair(-ranks[subtask], subtask); };
  horizon = std::min(horizon, pending.size());
  std::ranges::partial_sort(pending, pending.begin() + static_cast<std::ptrdiff_t>(horizon), {}, urgency);
  Backlog backlog{.left_out = pending.size() - horizon};
  for (const SubtaskId subtask : std::span(pending).first(horizon)) backlog.items.push_back({subtask, ranks[subtask]});

  const auto [slowest, fastest] = std::ranges::minmax_element(situation.workers, {}, &Offer::bytes_per_second);
  backlog.has_uneven_links = slowest->bytes_per_second < fastest->bytes_per_second;
  if (backlog.has_uneven_links) find_exports(graph, situation, backlog.items);
  return backlog;
}

Schedule plan_by_rank(const Graph& graph, const Situation& situation, Backlog backlog) {
  Schedule schedule{.left_out = backlog.left_out};
  schedule.lanes.resize(situation.workers.size());
  // Among equals the pinned go first, so that the others fill the room that is really left.
  std::ranges::stable_sort(backlog.items, {},
                           [](const Backlog::Item& item) { return std::pair(-item.rank, !item.pin); });
  Planner planner(graph, situation);
  for (const Backlog::Item& item : backlog.items) {
    if (const auto worker = planner.place(item)) schedule.lanes[*worker].push_back(item.subtask);
  }
  schedule.length = planner.length();
  return schedule;
}

}  // namespace artel

#include "lib/journal/track_records.hpp"

#include <algorithm>
#include <unordered_map>

namespace artel {
namespace {

// Failures in a row. Lower numbers find a bad node sooner, and more often give a wrong subtask a needless second run.
struct Thresholds {
  std::uint32_t suspect;
  std::uint32_t excluded;
  std::uint32_t excluded_if_proven;
};
constexpr Thresholds for_a_newcomer{1, 4, 2};
constexpr Thresholds for_a_newcomer_among_singles{2, 4, 2};
constexpr Thresholds after_a_success{3, 8, 4};

const Thresholds& thresholds_for(const TrackRecord& record) {
  if (record.has_succeeded) return after_a_success;
  return record.is_mixed ? for_a_newcomer_among_singles : for_a_newcomer;
}

}  // namespace

bool TrackRecord::is_suspect() const { return failures >= thresholds_for(*this).suspect; }

bool TrackRecord::is_excluded() const {
  const Thresholds& thresholds = thresholds_for(*this);
  return open >= thresholds.excluded || proven >= thresholds.excluded_if_proven ||
         (lacks > 0 && !has_succeeded && !is_mixed);
}

bool TrackRecord::is_hopeless() const { return failures >= thresholds_for(*this).excluded || is_excluded(); }

TrackRecords::TrackRecords(const Graph& graph, const Roster& roster, const Lineage& lineage)
    : graph_(graph), roster_(roster), lineage_(lineage) {
  take_in_new_rules(graph.subtasks());
}

void TrackRecords::take_in_new_rules(std::span<const SubtaskId> their_subtasks) {
  const Task& task = graph_.task();
  if (families_.size() == task.rules.size()) return;
  std::unordered_map<RuleId, std::uint32_t> sizes;
  for (const SubtaskId subtask : their_subtasks) {
    if (!graph_.is_junction(subtask)) ++sizes[graph_[subtask].rule];  // A placeholder and its retainer make two.
  }
  for (const RuleId id : task.rules.ids(families_.size())) {
    const Rule& rule = task.rules[id];
    const bool has_many_to_come =
        rule.is_in_loop || ((rule.stage > 0 || task.is_open()) && rule.loop.size() > rule.last_rounds);
    families_.add(sizes[id] > 1 || has_many_to_come ? static_cast<Family>(index_of(id) + 1) : mixed_family());
  }
}

void TrackRecords::add_failure(SubtaskId subtask, const FailedRun& run) {
  runs_[subtask].push_back(run);
  ++failures_;
  if (run.failure->clears_its_node) return;
  const Key key = key_of(run.seat, family_of(subtask));
  History& history = histories_[key];
  if (history.record.failures == 0) history.record.failing_since = run.at;
  if (!history.open.contains(subtask)) ++history.record.failures;
  // The news of its next run may have come first.
  const bool is_proven = std::ranges::any_of(lineage_.receipts(subtask), [&](SignedReceipt receipt) {
    return receipt.is_success() && receipt->claim > run.claim && roster_[receipt.author].node != key.second;
  });
  if (!failed_for_good_.contains(subtask)) history.open[subtask] = {run, is_proven};
  recount(key, history);
}

void TrackRecords::add_success(SubtaskId subtask, SeatId seat, Duration began) {
  const Key key = key_of(seat, family_of(subtask));
  History& history = histories_[key];
  history.record.has_succeeded = true;
  if (is_blank()) return;
  // One that began before a failure says nothing of what may have broken since.
  std::erase_if(history.open, [&](const auto& open) { return open.first == subtask || open.second.run.at <= began; });
  history.record.failures = static_cast<std::uint32_t>(history.open.size());
  recount(key, history);

  if (!has_failed_runs(subtask)) return;
  for (const FailedRun& run : runs_.at(subtask)) {
    const Key other_key = key_of(run.seat, key.first);
    History& other = histories_[other_key];
    if (const auto open = other.open.find(subtask); open != other.open.end()) open->second.is_proven = true;
    recount(other_key, other);
  }
}

void TrackRecords::add_final_failure(SubtaskId subtask) {
  if (failed_for_good_.insert(subtask).second) close_failures(subtask);
}

void TrackRecords::close_failures(SubtaskId subtask) {
  if (!has_failed_runs(subtask)) return;
  for (const FailedRun& run : runs_.at(subtask)) {
    const Key key = key_of(run.seat, family_of(subtask));
    histories_[key].open.erase(subtask);
    recount(key, histories_[key]);
  }
}

void TrackRecords::forget(SubtaskId subtask) {
  close_failures(subtask);
  failed_for_good_.erase(subtask);
  runs_.erase(subtask);
}

TrackRecord TrackRecords::of(SeatId seat, Family family) const {
  const auto found = histories_.find(key_of(seat, family));
  TrackRecord record = found == histories_.end() ? TrackRecord{} : found->second.record;
  record.is_mixed = family == mixed_family();
  return record;
}

std::vector<FailedRun> TrackRecords::failed_runs(SubtaskId subtask) const {
  const auto found = runs_.find(subtask);
  if (found == runs_.end()) return {};
  std::vector<FailedRun> runs = found->second;
  const std::optional<Hash128> read = lineage_.fingerprint(subtask);
  std::erase_if(runs, [&](const FailedRun& run) {
    return run.read && (run.read != read || std::ranges::any_of(lineage_.receipts(subtask), [&](SignedReceipt receipt) {
                          return receipt.is_success() && receipt->read == read && receipt->claim > run.claim;
                        }));
  });
  std::ranges::sort(runs, {}, [](const FailedRun& run) { return std::pair(run.at, run.seat); });
  return runs;
}

bool TrackRecords::is_open(SeatId seat, SubtaskId subtask) const {
  const auto found = histories_.find(key_of(seat, family_of(subtask)));
  return found != histories_.end() && found->second.open.contains(subtask);
}

std::optional<SubtaskId> TrackRecords::oldest_unresolved(SeatId seat, Family family) const {
  const auto found = histories_.find(key_of(seat, family));
  if (found == histories_.end()) return std::nullopt;
  std::optional<std::pair<Duration, SubtaskId>> oldest;
  for (const auto& [subtask, open] : found->second.open) {
    const std::pair candidate(open.run.at, subtask);
    // One that has since failed elsewhere may in turn be waiting for another node's oldest.
    const bool has_moved_on = std::ranges::any_of(
        runs_.at(subtask), [&candidate](const FailedRun& run) { return run.read && run.at > candidate.first; });
    if (open.run.read && !open.is_proven && !has_moved_on && lineage_.is_ready(subtask))
      oldest = std::min(candidate, oldest.value_or(candidate));
  }
  return oldest ? std::optional(oldest->second) : std::nullopt;
}

bool TrackRecords::succeeds_elsewhere(Family family, std::span<const FailedRun> runs) const {
  return std::any_of(
      histories_.lower_bound({family, {}}), histories_.upper_bound({family, NodeKey{~0ULL}}), [&](const auto& history) {
        return history.second.record.has_succeeded && !history.second.record.is_suspect() &&
               std::ranges::none_of(
                   runs, [&](const FailedRun& run) { return roster_[run.seat].node == history.first.second; });
      });
}

std::vector<TrackRecords::Fault> TrackRecords::faults() const {
  std::vector<Fault> faults;
  for (const Key& key : troubled_) {
    const History& history = histories_.at(key);
    if (!history.record.is_faulty()) continue;
    const auto& [subtask, open] =
        *std::ranges::find_if(history.open, [](const auto& each) { return each.second.is_proven; });
    faults.push_back({open.run.seat, subtask, open.run.failure, history.record.proven});
  }
  return faults;
}

bool TrackRecords::has_retries_due() const {
  return std::ranges::any_of(runs_, [this](const auto& runs) { return lineage_.is_needed(runs.first); });
}

bool TrackRecords::is_faulty_anywhere(SeatId seat) const {
  return std::ranges::any_of(troubled_, [&](const Key& key) {
    return key.second == roster_[seat].node && histories_.at(key).record.is_faulty();
  });
}

bool TrackRecords::is_excluded_anywhere(SeatId seat) const {
  return std::ranges::count(excluded_, roster_[seat].node, &Key::second) > 0;
}

void TrackRecords::recount(const Key& key, History& history) {
  TrackRecord& record = history.record;
  record.is_mixed = key.first == mixed_family();
  record.open = record.proven = record.lacks = 0;
  for (const auto& [subtask, open] : history.open) {
    ++record.open;
    if (open.is_proven) ++record.proven;
    if (open.run.is_for_a_lack()) ++record.lacks;
  }
  record.open > 0 ? void(troubled_.insert(key)) : void(troubled_.erase(key));
  if (record.is_excluded() ? excluded_.insert(key).second : excluded_.erase(key) > 0) ++revision_;
}

}  // namespace artel

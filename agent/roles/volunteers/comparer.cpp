#include "agent/roles/volunteers/comparer.hpp"

#include <algorithm>

namespace artel {
namespace {

/// It reads what a stranger wrote, so it gets an end even where the subtask has no `timeout`.
constexpr Duration comparison_time_max = 10min;

}  // namespace

std::vector<Blob> RunResult::files() const {
  std::vector<Blob> files = outputs;
  for (const Piece& piece : pieces) files.push_back(piece.blob);
  return files;
}

void Comparer::add(trust::WorkunitId id, const StartRun& run, trust::Ticket ticket, RunResult result, bool is_own) {
  Grouping& grouping = groupings_[id];
  grouping.run = &run;
  grouping.ungrouped.push_back({ticket, std::move(result), is_own});
  if (!grouping.comparison && !group_by_digest(grouping)) waiting_.insert(id);
  advance();
}

void Comparer::forget(trust::WorkunitId id) {
  const auto grouping = groupings_.extract(id);
  waiting_.erase(id);
  if (grouping && grouping.mapped().comparison) node_.effects.emit(StopRun{*grouping.mapped().comparison});
}

void Comparer::on_run_ended(const RunEnded& ended) {
  const auto comparison = comparisons_.extract(ended.run);
  if (!comparison) return;
  if (const auto found = groupings_.find(comparison.mapped()); found != groupings_.end()) {
    Grouping& grouping = found->second;
    grouping.comparison.reset();
    if (ended.outcome == RunOutcome::succeeded) {
      place(grouping, grouping.ungrouped.front().group);
    } else if (ended.outcome == RunOutcome::failed) {
      grouping.difference = ended.failure;
      ++grouping.ungrouped.front().group;
    } else {
      if (ended.outcome == RunOutcome::unable) stuck_.push_back({found->first, ended.failure});
      place(grouping, std::nullopt);
    }
    if (!group_by_digest(grouping)) waiting_.insert(found->first);
  }
  advance();
}

const RunResult& Comparer::result_of(trust::WorkunitId id, trust::Answer answer) const {
  return groupings_.at(id).groups.at(index_of(answer));
}

std::optional<Failure> Comparer::last_difference(trust::WorkunitId id) const {
  const auto found = groupings_.find(id);
  return found == groupings_.end() ? std::nullopt : found->second.difference;
}

void Comparer::keep_wanted(trust::WorkunitId id, std::unordered_set<Digest>& expendable) const {
  const auto found = groupings_.find(id);
  if (found == groupings_.end()) return;
  const auto keep = [&expendable](const RunResult& result) {
    for (const Blob& file : result.files()) expendable.erase(file.digest);
  };
  std::ranges::for_each(found->second.groups, keep);
  std::ranges::for_each(found->second.ungrouped, keep, &Ungrouped::result);
}

void Comparer::advance() {
  while (!waiting_.empty() && comparisons_.size() < slots_) {
    const trust::WorkunitId id = waiting_.extract(waiting_.begin()).value();
    compare(id, groupings_.at(id));
  }
}

bool Comparer::group_by_digest(Grouping& grouping) {
  while (!grouping.ungrouped.empty()) {
    Ungrouped& next = grouping.ungrouped.front();
    const auto same =
        std::ranges::find(grouping.seen, next.result, [](const auto& seen) -> auto& { return seen.first; });
    if (same != grouping.seen.end()) {
      place(grouping, same->second);
      continue;
    }
    // The command is shown whole outputs, so it cannot vouch for the pieces that a loop would read.
    const auto could_match = [&] {
      return !grouping.run->verification->compare.empty() && grouping.groups[next.group].pieces == next.result.pieces;
    };
    while (next.group < grouping.groups.size() && !could_match()) ++next.group;
    if (next.group < grouping.groups.size()) return false;
    grouping.groups.push_back(next.result);
    place(grouping, next.group);
  }
  return true;
}

void Comparer::place(Grouping& grouping, std::optional<std::size_t> group) {
  Ungrouped next = std::move(grouping.ungrouped.front());
  grouping.ungrouped.pop_front();
  grouped_.push_back({next.ticket, group ? std::optional(trust::Answer{*group}) : std::nullopt});
  if (!group) return;
  if (next.is_own) grouping.groups[*group] = next.result;
  const std::pair placed(std::move(next.result), *group);
  if (std::ranges::count(grouping.seen, placed) == 0) grouping.seen.push_back(placed);
}

void Comparer::compare(trust::WorkunitId id, Grouping& grouping) {
  const Ungrouped& next = grouping.ungrouped.front();
  const Command& subject = grouping.run->command;
  Command command{.run = grouping.run->verification->compare,
                  .shell = subject.shell,
                  .env = subject.env,
                  .inputs = subject.inputs,
                  .timeout = subject.timeout.value_or(comparison_time_max)};
  const auto lay_out = [&](const char* variable, const std::string& folder, const RunResult& result) {
    command.env.push_back({variable, folder});
    command.confined.push_back(folder);
    for (std::size_t index = 0; index < result.outputs.size(); ++index)
      command.inputs.push_back({folder + '/' + subject.outputs[index], result.outputs[index]});
  };
  lay_out("ARTEL_A", ".artel-a", grouping.groups[next.group]);
  lay_out("ARTEL_B", ".artel-b", next.result);
  grouping.comparison = node_.effects.new_run();
  comparisons_[*grouping.comparison] = id;
  node_.effects.emit(StartRun{.run = *grouping.comparison, .command = std::move(command), .is_logged = false});
}

}  // namespace artel

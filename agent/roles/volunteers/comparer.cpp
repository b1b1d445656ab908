#include "agent/roles/volunteers/comparer.hpp"

#include <algorithm>

namespace artel {
namespace {

/// It reads what a stranger wrote, so it gets an end even where the subtask has no `timeout`.
constexpr Duration comparison_time_max = 10min;

}  // namespace

std::vector<Blob> Yield::files() const {
  std::vector<Blob> files = outputs;
  for (const Piece& piece : pieces) files.push_back(piece.blob);
  return files;
}

void Comparer::add(trust::CaseId id, const StartRun& run, trust::Ticket ticket, Yield yield, bool is_own) {
  Sorting& sorting = sortings_[id];
  sorting.run = &run;
  sorting.entrants.push_back({ticket, std::move(yield), is_own});
  if (!sorting.comparison && !sort_unaided(sorting)) waiting_.insert(id);
  advance();
}

void Comparer::forget(trust::CaseId id) {
  const auto sorting = sortings_.extract(id);
  waiting_.erase(id);
  if (sorting && sorting.mapped().comparison) node_.emit(StopRun{*sorting.mapped().comparison});
}

void Comparer::on_run_ended(const RunEnded& ended) {
  const auto comparison = comparisons_.extract(ended.run);
  if (!comparison) return;
  if (const auto found = sortings_.find(comparison.mapped()); found != sortings_.end()) {
    Sorting& sorting = found->second;
    sorting.comparison.reset();
    if (ended.outcome == RunOutcome::failed) {
      sorting.objection = ended.failure;
      ++sorting.entrants.front().group;
    } else {
      if (ended.outcome == RunOutcome::unable) stuck_.push_back({found->first, ended.failure});
      admit(sorting,
            ended.outcome == RunOutcome::succeeded ? std::optional(sorting.entrants.front().group) : std::nullopt);
    }
    if (!sort_unaided(sorting)) waiting_.insert(found->first);
  }
  advance();
}

const Yield& Comparer::yield_of(trust::CaseId id, trust::Answer answer) const {
  return sortings_.at(id).groups.at(index_of(answer));
}

std::optional<Failure> Comparer::last_objection(trust::CaseId id) const {
  const auto found = sortings_.find(id);
  return found == sortings_.end() ? std::nullopt : found->second.objection;
}

void Comparer::keep_wanted(trust::CaseId id, std::unordered_set<Digest>& expendable) const {
  const auto found = sortings_.find(id);
  if (found == sortings_.end()) return;
  const auto keep = [&expendable](const Yield& yield) {
    for (const Blob& file : yield.files()) expendable.erase(file.digest);
  };
  std::ranges::for_each(found->second.groups, keep);
  std::ranges::for_each(found->second.entrants, keep, &Entrant::yield);
}

void Comparer::advance() {
  while (!waiting_.empty() && comparisons_.size() < slots_) {
    const trust::CaseId id = waiting_.extract(waiting_.begin()).value();
    compare(id, sortings_.at(id));
  }
}

bool Comparer::sort_unaided(Sorting& sorting) {
  while (!sorting.entrants.empty()) {
    Entrant& entrant = sorting.entrants.front();
    const auto twin =
        std::ranges::find(sorting.seen, entrant.yield, [](const auto& seen) -> auto& { return seen.first; });
    if (twin != sorting.seen.end()) {
      admit(sorting, twin->second);
      continue;
    }
    // The command is shown whole outputs, so it cannot vouch for the pieces that a loop would read.
    const auto could_match = [&] {
      return !sorting.run->verification->compare.empty() &&
             sorting.groups[entrant.group].pieces == entrant.yield.pieces;
    };
    while (entrant.group < sorting.groups.size() && !could_match()) ++entrant.group;
    if (entrant.group < sorting.groups.size()) return false;
    sorting.groups.push_back(entrant.yield);
    admit(sorting, entrant.group);
  }
  return true;
}

void Comparer::admit(Sorting& sorting, std::optional<std::size_t> group) {
  Entrant entrant = std::move(sorting.entrants.front());
  sorting.entrants.pop_front();
  sorted_.push_back({entrant.ticket, group ? std::optional(trust::Answer{*group}) : std::nullopt});
  if (!group) return;
  if (entrant.is_own) sorting.groups[*group] = entrant.yield;
  const std::pair sighting(std::move(entrant.yield), *group);
  if (std::ranges::count(sorting.seen, sighting) == 0) sorting.seen.push_back(sighting);
}

void Comparer::compare(trust::CaseId id, Sorting& sorting) {
  const Entrant& entrant = sorting.entrants.front();
  const Command& subject = sorting.run->command;
  Command command{.run = sorting.run->verification->compare,
                  .shell = subject.shell,
                  .env = subject.env,
                  .inputs = subject.inputs,
                  .timeout = subject.timeout.value_or(comparison_time_max)};
  const auto lay_out = [&](const char* variable, const std::string& folder, const Yield& yield) {
    command.env.push_back({variable, folder});
    command.confined.push_back(folder);
    for (std::size_t index = 0; index < yield.outputs.size(); ++index)
      command.inputs.push_back({folder + '/' + subject.outputs[index], yield.outputs[index]});
  };
  lay_out("ARTEL_A", ".artel-a", sorting.groups[entrant.group]);
  lay_out("ARTEL_B", ".artel-b", entrant.yield);
  sorting.comparison = node_.new_run();
  comparisons_[*sorting.comparison] = id;
  node_.emit(StartRun{.run = *sorting.comparison, .command = std::move(command), .is_logged = false});
}

}  // namespace artel

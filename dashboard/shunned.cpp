#include "dashboard/shunned.hpp"

#include <fmt/core.h>

#include <map>

#include "cli/phrases.hpp"

namespace artel::cli {

std::vector<Shunned> shunned_agents(const View& view) {
  const TrackRecords& records = view.track_records();
  if (!records.has_open_failures() && view.lacked_paths().empty()) return {};
  std::map<std::pair<std::string, RuleId>, Shunned> found;
  const auto add = [&](SeatId seat, SubtaskId subtask, std::string reason, const Failure* failure) {
    const std::string& agent = view.roster()[seat].agent;
    if (found.size() == shunned_max) return;
    found.try_emplace({agent, view.graph()[subtask].rule},
                      Shunned{agent, view.task().rule_of(subtask).name, std::move(reason),
                              failure != nullptr ? failure->stderr_tail : ""});
  };

  for (const TrackRecords::Fault& fault : records.faults()) {
    add(fault.seat, fault.subtask,
        fmt::format("it failed {} that then succeeded elsewhere, such as {} ({})", counted(fault.runs, "run"),
                    name_of(view.task(), fault.subtask), fault.failure->reason),
        fault.failure);
  }
  std::vector<SeatId> lacking;
  for (const auto& [seat, member] : view.roster().all()) {
    if (view.lacked_paths().lacks_any(seat)) lacking.push_back(seat);
  }
  for (const SubtaskId subtask : view.graph().subtasks()) {
    if (!view.graph().is_command(subtask)) continue;
    for (const SeatId seat : lacking) {
      if (const std::string* path = view.lacked_paths().lacked_by(seat, view.graph()[subtask]))
        add(seat, subtask, *path + " is missing or unreadable there", nullptr);
    }
    if (!records.has_failed_runs(subtask)) continue;
    for (const FailedRun& run : records.failed_runs(subtask)) {
      if (!records.of(run.seat, records.family_of(subtask)).is_excluded()) continue;
      add(run.seat, subtask,
          fmt::format("it {} {} ({})", run.has_run() ? "keeps failing subtasks such as" : "could not start",
                      name_of(view.task(), subtask), run.failure->reason),
          run.failure);
    }
  }

  std::vector<Shunned> all;
  all.reserve(found.size());
  for (auto& [key, shunned] : found) all.push_back(std::move(shunned));
  return all;
}

}  // namespace artel::cli

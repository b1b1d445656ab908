#include "agent/community/draft.hpp"

#include <algorithm>

#include "lib/journal/forecast.hpp"
#include "lib/plan/list_planner.hpp"

namespace artel {
namespace {

/// Speeds are rough. Were a plan to chase a few percent, it would move files about for nothing.
void level_speeds(Table<WorkerId, Offer>& workers) {
  double fastest = 0;
  for (const Offer& worker : workers) fastest = std::max(fastest, worker.speed);
  for (Offer& worker : workers) {
    if (worker.speed * 1.25 > fastest) worker.speed = fastest;
  }
}

}  // namespace

Planned draft_plan(const View& view, Duration now) {
  Planned planned{.epoch = view.plan_edition().epoch + 1};
  Situation situation{.work = remaining_work(view, now)};
  std::map<SeatId, WorkerId> workers;
  for (const Member* member : view.roster().live()) {
    if (member->offer.resources.cores == 0) continue;
    workers[member->seat] = situation.workers.add(member->offer);
    planned.lanes.push_back({.seat = member->seat, .offer = member->offer});
  }
  level_speeds(situation.workers);
  const auto worker_at = [&workers](SeatId seat) {
    const auto found = workers.find(seat);
    return found == workers.end() ? std::nullopt : std::optional(found->second);
  };

  for (const auto& [key, run] : view.claims().open_runs()) {
    const std::optional<WorkerId> worker = worker_at(run.seat);
    if (!worker || situation.work[run.subtask] == 0s || view.orphans().contains(run.subtask)) continue;
    const Offer& offer = situation.workers[*worker];
    if (!satisfies(offer.resources, view.graph().needs(run.subtask))) continue;
    situation.running.push_back({run.subtask, *worker, offer.time_for(situation.work[run.subtask])});
  }
  situation.fits = [&](WorkerId worker, SubtaskId subtask) {
    return view.aptitudes().fits(planned.lanes[index_of(worker)].seat, subtask);
  };
  situation.owner = [&](SubtaskId subtask) { return worker_at(view.claims()[subtask].owner); };
  situation.file = [&](FileId file) {
    const Blob* content = view.lineage().content(file);
    if (content == nullptr) {
      return Situation::FileFacts{view.estimates().output_bytes(view.graph()[*view.task().files[file].maker].rule)};
    }
    Situation::FileFacts facts{content->size};
    for (const SeatId holder : view.holdings().live_holders(content->digest)) {
      if (const auto worker = worker_at(holder)) facts.holders.push_back(*worker);
    }
    return facts;
  };

  const Schedule schedule = plan_by_rank(view.graph(), situation);
  for (const WorkerId worker : schedule.lanes.ids()) {
    for (const SubtaskId subtask : schedule.lanes[worker])
      planned.lanes[index_of(worker)].subtasks.push_back(view.graph().key(subtask));
  }
  planned.left_out = static_cast<std::uint32_t>(schedule.left_out);
  return planned;
}

}  // namespace artel

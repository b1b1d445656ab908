#include "agent/community/steward/plan_builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/community/files/remakes.hpp"
#include "agent/community/protocol.hpp"
#include "agent/community/tuning.hpp"
#include "lib/graph/strips.hpp"
#include "lib/journal/forecast.hpp"
#include "lib/plan/replan.hpp"

namespace artel {
namespace {

/// Speeds are rough, and link rates more so. Were a plan to chase such differences, it would move files about for
/// nothing.
void level(Table<WorkerId, Offer>& workers, double Offer::* rate, double factor) {
  double fastest = 0;
  for (const Offer& worker : workers) fastest = std::max(fastest, worker.*rate);
  for (Offer& worker : workers) {
    if (worker.*rate * factor > fastest) worker.*rate = fastest;
  }
}

/// What a plan has to know where some links are slow.
struct SlowLinks {
  std::vector<const Member*> members;
  /// For a rule with no finished run: a finished subtask that leads one of its own, and has as many outputs: one
  /// state and its halos, as a rule.
  std::map<RuleId, SubtaskId> models;

  std::uint64_t expected_bytes(const View& view, FileId file) const {
    const Graph& graph = view.graph();
    const Subtask& maker = graph[*view.task().files[file].maker];
    if (view.estimates().has_samples(maker.rule)) return view.estimates().bytes_of(graph, file);
    const auto model = models.find(maker.rule);
    if (model == models.end()) return members.empty() ? 0 : bytes_feared;
    const Few<FileId>& outputs = graph[model->second].outputs;
    const std::size_t place = index_of(file) - index_of(maker.outputs.front());
    return view.estimates().bytes_of(graph, outputs[std::min<std::size_t>(place, outputs.size() - 1)]);
  }
};

SlowLinks slow_links_of(const View& view) {
  SlowLinks slow;
  for (const Member* member : view.roster().live()) {
    if (has_slow_link(member->offer)) slow.members.push_back(member);
  }
  if (slow.members.empty()) return slow;
  const Graph& graph = view.graph();
  for (const SubtaskId subtask : graph.subtasks()) {
    if (!view.lineage().fingerprint(subtask) || view.estimates().has_samples(graph[subtask].rule)) continue;
    const std::optional<SubtaskId> lead = lead_of(graph, subtask);
    if (lead && graph[*lead].outputs.size() == graph[subtask].outputs.size() && graph[subtask].outputs.size() > 1)
      slow.models[graph[subtask].rule] = *lead;
  }
  return slow;
}

void presume_started(const View& view, const std::map<SeatId, WorkerId>& workers, Situation& situation) {
  for (const SubtaskId subtask : view.graph().subtasks()) {
    if (!view.graph().is_command(subtask) || !view.lineage().is_ready(subtask)) continue;
    const Ownership& ownership = view.claims()[subtask];
    const auto worker = workers.find(ownership.owner);
    if (!view.awaits_start(subtask) || worker == workers.end() || !view.exclusions().fits(ownership.owner, subtask))
      continue;
    const Offer& offer = situation.workers[worker->second];
    const Workload workload = view.workload(ownership.owner);
    if (workload.busy_cores + (workload.backlog * view.needs(subtask).cores) <= offer.resources.cores)
      situation.running.push_back({subtask, worker->second, offer.time_for(situation.work[subtask])});
  }
}

}  // namespace

PlanInput plan_input_of(const View& view, Duration now) {
  Planned planned{.epoch = view.plan_edition().epoch + 1};
  Situation situation{.work = remaining_work(view, now)};
  std::map<SeatId, WorkerId> workers;
  for (const Member* member : view.roster().live()) {
    if (member->offer.resources.cores == 0) continue;
    workers[member->seat] = situation.workers.add(member->offer);
    planned.lanes.push_back({.seat = member->seat, .offer = member->offer});
  }
  level(situation.workers, &Offer::speed, 1.25);
  level(situation.workers, &Offer::bytes_per_second, 3);
  const auto worker_at = [workers](SeatId seat) {
    const auto found = workers.find(seat);
    return found == workers.end() ? std::nullopt : std::optional(found->second);
  };

  for (const auto& [key, run] : view.claims().open_runs()) {
    const std::optional<WorkerId> worker = worker_at(run.seat);
    if (!worker || situation.work[run.subtask] == 0s || view.orphans().contains(run.subtask)) continue;
    const Offer& offer = situation.workers[*worker];
    if (!satisfies(offer.resources, view.needs(run.subtask))) continue;
    situation.running.push_back({run.subtask, *worker, offer.time_for(situation.work[run.subtask])});
  }
  if (protocol_for(view.roster().live().size()).presumes_starts) presume_started(view, workers, situation);
  situation.fits = [&view, lanes = planned.lanes](WorkerId worker, SubtaskId subtask) {
    const SeatId seat = lanes[index_of(worker)].seat;
    if (!view.exclusions().fits(seat, subtask)) return false;
    return !view.lineage().standing(subtask) || !has_withheld_outputs(view, subtask, view.roster()[seat]);
  };
  situation.owner = [&view, worker_at](SubtaskId subtask) {
    return view.orphans().contains(subtask) ? std::nullopt : worker_at(view.claims()[subtask].owner);
  };
  situation.is_settled = [&view](SubtaskId subtask) {
    const Claim& claim = view.claims()[subtask].claim;
    return view.placement(subtask).seat != SeatId{} || claim.epoch > 0 || claim.hops > 0;
  };
  situation.file = [&view, worker_at, slow = slow_links_of(view)](FileId file) {
    const Blob* content = view.lineage().content(file);
    if (view.lineage().is_absent(file)) return Situation::FileFacts{};
    if (content == nullptr) return Situation::FileFacts{slow.expected_bytes(view, file)};
    Situation::FileFacts facts{content->size};
    for (const SeatId holder : view.holdings().live_holders(content->digest)) {
      if (const auto worker = worker_at(holder)) facts.holders.push_back(*worker);
    }
    // What would be made again costs no more than what could be sent in that time.
    for (const Member* member : slow.members) {
      if (const auto time = time_to_remake(view, file, *member))
        facts.bytes = static_cast<std::uint64_t>(member->offer.bytes_per_second * to_seconds(*time));
    }
    return facts;
  };
  return {std::move(planned), std::move(situation)};
}

Planned fill_in(const View& view, Planned planned, const Table<WorkerId, std::vector<SubtaskId>>& lanes) {
  for (const WorkerId worker : lanes.ids()) {
    Lane& lane = planned.lanes[index_of(worker)];
    std::map<SeatId, std::uint32_t> by_owner;
    for (const SubtaskId subtask : lanes[worker]) {
      lane.subtasks.push_back(view.graph().key(subtask));
      ++by_owner[view.claims()[subtask].owner];
    }
    by_owner.erase(lane.seat);
    for (const auto& [owner, count] : by_owner) planned.moves.push_back({owner, lane.seat, count});
  }
  return planned;
}

Planned build_plan(const Replica& replica, const Reservations& reservations, bool after_a_loss) {
  const View& view = replica.view;
  PlanInput input = plan_input_of(view, replica.time());
  reservations.pin(input.planned.lanes, input.situation);
  const Schedule schedule = replan(view.graph(), input.situation, after_a_loss);
  input.planned.left_out = static_cast<std::uint32_t>(schedule.left_out);
  return fill_in(view, std::move(input.planned), schedule.lanes);
}

void publish(Replica& replica, EffectQueue& effects, Planned planned) {
  effects.log(planned.is_routine ? LogLevel::debug : LogLevel::info, replica.task,
              fmt::format("reshuffling: {}", planned.reason));
  replica.write(std::move(planned));
  replica.push_to_all();
}

}  // namespace artel

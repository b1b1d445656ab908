#include "agent/community/workbench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "agent/community/second_copies.hpp"

namespace artel {
namespace {

/// An agent resumes only when its disk has room again, so this many in a row are the subtask's own doing.
constexpr std::uint32_t full_disks_max = 5;

/// Enough that the next inputs arrive while the cores are busy, and few enough that a hand-over wastes little.
std::size_t lookahead(std::uint32_t cores) { return (2 * std::size_t{cores}) + 2; }

Command command_for(const Replica& replica, SubtaskId subtask) {
  const Task& task = replica.view.task();
  const Rule& rule = task.rule_of(subtask);
  Command command{.run = rule.run, .shell = task.shell, .env = task.env, .timeout = rule.timeout};
  command.memory = rule.needs.memory;
  command.gpus = rule.needs.gpus;
  for (std::size_t index = 0; index < rule.loop.size(); ++index) {
    command.env.push_back({rule.loop[index], task.subtasks[subtask].values[index]});
  }
  command.env.insert(command.env.end(), rule.env.begin(), rule.env.end());
  command.env.insert(command.env.end(), {{"ARTEL_AGENT", replica.node.config.name},
                                         {"ARTEL_TASK", to_string(replica.task)},
                                         {"ARTEL_SUBTASK", name_of(task, subtask)},
                                         {"ARTEL_CORES", std::to_string(rule.needs.cores)}});
  for (const FileId input : task.subtasks[subtask].inputs) {
    command.inputs.push_back({task.files[input].path, *replica.view.lineage().content(input)});
  }
  for (const FileId output : task.subtasks[subtask].outputs) command.outputs.push_back(task.files[output].path);
  return command;
}

}  // namespace

void Workbench::reconsider(SubtaskId subtask) {
  const auto found = runs_.find(subtask);
  if (found == runs_.end() || found->second.stopped_because) return;
  Run& run = found->second;
  const Lineage& lineage = replica_.view.lineage();
  if (lineage.fingerprint(subtask) != run.read) {
    run.stopped_because = "its inputs were made again";
  } else if (!lineage.is_needed(subtask)) {
    run.stopped_because = "another run served first";
  }
  if (run.stopped_because) replica_.node.emit(StopRun{run.id});
}

void Workbench::advance() {
  const View& view = replica_.view;
  bool open = std::ranges::none_of(runs_, [](const auto& run) { return run.second.alone; });
  std::size_t waiting = 0;
  for (auto& [urgency, item] : agenda_.items()) {
    if (waiting == lookahead(replica_.self().offer.resources.cores)) break;
    const SubtaskId subtask = item.subtask;
    const std::optional<FileId> missing = missing_input(item);
    if (auto reason = reason_to_give_up(subtask, missing)) {
      // The rest of the agenda may rest on an earlier success that this displaces.
      return replica_.write(Receipt{.subtask = subtask,
                                    .claim = view.claims()[subtask].claim,
                                    .read = *view.lineage().fingerprint(subtask),
                                    .failure = Failure{.reason = std::move(*reason)}});
    }

    // One more death would condemn it, so it runs with no company that could share the blame.
    const bool alone = view.runs_on(Liveness::lost, subtask).size() + 1 == replica_.node.config.blame_after;
    const Resources& needs = view.graph().needs(subtask);
    const bool can_start = open && !missing && !runs_.contains(subtask) && needs.cores <= free_cores() &&
                           replica_.node.can_run(needs) && (!alone || runs_.empty());
    if (can_start) start(subtask, alone);
    if (!can_start) ++waiting;
    if (alone && !missing) open = false;
  }
}

void Workbench::on_run_ended(const RunEnded& ended) {
  const auto found = std::ranges::find(runs_, ended.run, [](const auto& run) { return run.second.id; });
  if (found == runs_.end()) return;
  const auto [subtask, run] = *found;
  runs_.erase(found);

  if (run.stopped_because) return replica_.write(Abandoned{subtask, run.claim, *run.stopped_because});
  switch (ended.outcome) {
    case RunOutcome::succeeded:
      return record_success(subtask, run, ended);
    case RunOutcome::failed:
    case RunOutcome::unable:
      return record_failure({.subtask = subtask, .claim = run.claim, .read = run.read, .duration = ended.duration},
                            ended.failure);
    case RunOutcome::stopped:
      return replica_.write(Abandoned{subtask, run.claim, "its agent stopped it"});
    case RunOutcome::input_lost:
      return replica_.write(Abandoned{subtask, run.claim, "the stored copy of an input had gone bad"});
    case RunOutcome::disk_full:
      return replica_.write(Abandoned{subtask, run.claim, "the disk was full", true});
  }
}

void Workbench::stop() {
  for (const auto& [subtask, run] : std::exchange(runs_, {})) replica_.node.emit(StopRun{run.id});
}

std::uint32_t Workbench::free_cores() const {
  const std::uint32_t cores = replica_.self().offer.resources.cores;
  return cores - std::min(cores, replica_.view.workload(replica_.me).busy_cores);
}

Duration Workbench::longest_run_so_far() const {
  Duration longest{};
  for (const auto& [subtask, run] : runs_) longest = std::max(longest, replica_.node.now - run.since);
  return longest;
}

std::optional<FileId> Workbench::missing_input(Agenda::Item& item) {
  const std::vector<FileId>& inputs = replica_.view.graph()[item.subtask].inputs;
  const auto is_here = [this](FileId input) {
    return replica_.node.stored.contains(replica_.view.lineage().content(input)->digest);
  };
  if (!std::exchange(item.inputs_requested, true)) {
    for (const FileId input : inputs) {
      if (!is_here(input)) supply_.require(input);
    }
  }
  while (item.inputs_here < inputs.size() && is_here(inputs[item.inputs_here])) ++item.inputs_here;
  return item.inputs_here < inputs.size() ? std::optional(inputs[item.inputs_here]) : std::nullopt;
}

std::optional<std::string> Workbench::reason_to_give_up(SubtaskId subtask, std::optional<FileId> missing) const {
  const View& view = replica_.view;
  if (runs_.contains(subtask)) return std::nullopt;
  if (const auto deaths = view.runs_on(Liveness::lost, subtask); deaths.size() >= replica_.node.config.blame_after) {
    std::vector<std::string> agents;
    agents.reserve(deaths.size());
    for (const OpenRun& run : deaths) agents.push_back(view.roster()[run.seat].agent);
    return fmt::format("{} agents died while running it ({})", deaths.size(), fmt::join(agents, ", "));
  }
  if (view.claims().setbacks(subtask).full_disks >= full_disks_max) {
    return fmt::format("it ran out of disk space {} times", full_disks_max);
  }
  if (missing && !view.holdings().is_available(view.lineage().content(*missing)->digest)) {
    return fmt::format("the board has lost its input {}; submit the task again", view.task().files[*missing].path);
  }
  return std::nullopt;
}

void Workbench::start(SubtaskId subtask, bool alone) {
  Node& node = replica_.node;
  const View& view = replica_.view;
  const Claim claim = view.claims()[subtask].claim;
  // Whoever sees that it has started may count on us to have its inputs.
  for (const FileId input : view.graph()[subtask].inputs) supply_.announce(input);
  supply_.advance();
  replica_.write(Started{subtask, claim});
  // If it kills this agent before the next batch, the others should know what did it.
  if (claim.epoch > 0) replica_.rush_to(board_seat);

  const RunId id = node.begin_run(view.graph().needs(subtask));
  runs_[subtask] = {id, claim, *view.lineage().fingerprint(subtask), node.now, alone};
  node.emit(StartRun{id, replica_.task, subtask, command_for(replica_, subtask)});
}

void Workbench::record_success(SubtaskId subtask, const Run& run, const RunEnded& ended) {
  const View& view = replica_.view;
  const Graph& graph = view.graph();
  if (const auto work = view.estimates().benchmark(graph[subtask].rule)) replica_.node.gauge.ran(*work, ended.duration);
  replica_.write(Receipt{.subtask = subtask,
                         .claim = run.claim,
                         .read = run.read,
                         .wrote = ended.outputs,
                         .duration = ended.duration,
                         .exposure = exposure_after(view, subtask, ended.duration)});

  std::unordered_map<Digest, const Parcel*> parcels;
  for (const Parcel& parcel : ended.parcels) parcels[parcel.digest] = &parcel;
  for (std::size_t index = 0; index < ended.outputs.size(); ++index) {
    const FileId output = graph[subtask].outputs[index];
    const auto parcel = parcels.find(ended.outputs[index].digest);
    const auto tell = [&](SeatId seat) {
      if (seat == replica_.me) return;
      parcel == parcels.end() ? replica_.rush_to(seat) : replica_.rush_to(seat, *parcel->second);
    };
    for (const SubtaskId reader : graph.readers(output)) {
      if (view.lineage().is_needed(reader)) tell(view.claims()[reader].owner);
    }
    if (const auto holder = second_holder_for(view, output)) tell(*holder);
  }
  for (const SubtaskId follower : graph.followers(subtask)) replica_.rush_to(view.claims()[follower].owner);
  for (const OpenRun& rival : view.claims().open_runs(subtask)) replica_.rush_to(rival.seat);
}

void Workbench::record_failure(Receipt receipt, Failure failure) {
  const SubtaskId subtask = receipt.subtask;
  const Claims& claims = replica_.view.claims();
  const bool still_ours = claims[subtask].claim == receipt.claim;
  const bool retry = claims.setbacks(subtask).failures < replica_.view.task().rule_of(subtask).retries;
  failure.will_retry = retry;
  receipt.failure = std::move(failure);
  replica_.write(std::move(receipt));
  if (!retry || !still_ours) return;
  const Grant grant = claims.hand_over(subtask);
  replica_.grant(replica_.me, Grounds::retry, {&grant, 1});
}

}  // namespace artel

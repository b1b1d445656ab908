#include "sim/world/agent_machine.hpp"

#include "agent/community/steward/plan_search.hpp"
#include "lib/base/hash.hpp"
#include "lib/journal/cached_runs.hpp"
#include "sim/world/world.hpp"

namespace artel::sim {
namespace {

constexpr Duration disk_time = 100us;
constexpr Duration start_up_time = 2ms;

}  // namespace

AgentMachine::AgentMachine(World& world, std::string name, Resources resources, Role role)
    : Machine(world, std::move(name), role), resources(std::move(resources)) {}

void AgentMachine::start() {
  restart_ = shutting_down_;
  if (is_up()) return;
  address = name + ":" + std::to_string(life());  // A real one ends in a number that is drawn at each start.
  come_up();
  cluster = roles.cluster ? roles.cluster->name : "";
  agent_ = std::make_unique<Agent>(AgentConfig{.name = name,
                                               .address = address,
                                               .boards = world_.boards,
                                               .resources = resources,
                                               .speed = stated_speed,
                                               .bytes_per_second = stated_link,
                                               .timing = world_.timing,
                                               .limits = limits,
                                               .search_steps_max = search_steps_max,
                                               .part_bytes = world_.part_bytes,
                                               .seed = world_.random.next()},
                                   roles);
  if (limits.time_limit || limits.idle_timeout) world_.checker.may_park.insert(name);
  Booted booted;
  for (const Digest& digest : disk.files) booted.stored.push_back({digest});
  handle(std::move(booted));
}

void AgentMachine::crash(bool power_cut) {
  if (power_cut && is_up()) disk.lose_power(world_.random);
  Machine::crash(power_cut);
  for (const auto& [id, run] : std::exchange(runs_, {})) record_of(run).end(world_.events.now());
  warm_rules_.clear();
  paused_since_.reset();
  held_up_.clear();
  is_reporting_progress_ = false;
  agent_.reset();
  shutting_down_ = false;
  if (std::exchange(restart_, false)) world_.events.after(1ms, [this] { start(); });
}

void AgentMachine::shut_down() {
  if (!is_up()) return;
  shutting_down_ = true;
  world_.checker.may_park.insert(name);
  after(0s, [this] { handle(ShutDown{}); });
}

void AgentMachine::see_owner(bool active) {
  world_.checker.may_park.insert(name);
  if (is_up()) after(0s, [this, active] { handle(OwnerSeen{active}); });
}

void AgentMachine::handle(AgentEvent event) {
  for (AgentEffect& effect : agent_->handle(std::move(event), now())) {
    std::visit([this](auto& alternative) { this->carry_out(alternative); }, effect);
  }
}

void AgentMachine::carry_out(Send& send) { world_.network.send(*this, send.to, std::move(send.message)); }

void AgentMachine::carry_out(const HangUp& hang_up) { world_.network.hang_up(*this, hang_up.address); }

void AgentMachine::carry_out(const WakeAt& wake) {
  set_timer(wake.time, [this] { handle(Woken{}); });
}

void AgentMachine::carry_out(const Log& line) { log(line.text); }

void AgentMachine::carry_out(const StartRun& start) {
  world_.checker.on_start(start, *this, free_resources());
  Ledger& ledger = world_.ledgers.at(start.task);
  const SubtaskId subtask = *ledger.whole->find(start.subtask);
  const Behaviour& behaviour = ledger.workload.behaviours[subtask];
  const bool is_locked_out = behaviour.holds_lock && std::ranges::any_of(ledger.runs[subtask], &RunRecord::going);
  runs_[start.run] = {start.task, subtask, ledger.runs[subtask].size()};
  if (!start.command.warm || !take_warm_process(runs_[start.run], start.command.warm->rule))
    runs_[start.run].start_up = behaviour.start_up;
  RunRecord& record = ledger.runs[subtask].emplace_back(RunRecord{name, world_.events.now()});
  RunEnded stillborn{.run = start.run, .outcome = RunOutcome::disk_full};
  for (const Input& input : start.command.inputs) {
    record.read[ledger.file_at(input.path)] = input.blob.digest;
    if (!disk.read(input.blob.digest)) stillborn.lost.push_back(input.blob.digest);
  }
  if (const std::optional<Input>& checkpoint = start.command.resumes_from) {
    record.first_stage = runs_[start.run].stages = ledger.checkpoints.at(checkpoint->blob.digest).stages;
    if (!disk.read(checkpoint->blob.digest)) stillborn.lost.push_back(checkpoint->blob.digest);
  }
  if (!stillborn.lost.empty()) stillborn.outcome = RunOutcome::input_lost;
  if (!stillborn.lost.empty() || disk.full) return after(disk_time, [this, stillborn] { end_run(stillborn); });

  if (behaviour.needs_tool && !has_tool) {
    return after(disk_time, [this, id = start.run] {
      end_run({.run = id, .outcome = RunOutcome::unable, .failure = {"exit status 127", 127}});
    });
  }
  if (defect == Defect::cannot_write) {
    return after(disk_time, [this, id = start.run] {
      end_run({.run = id, .outcome = RunOutcome::unable, .failure = {"cannot make its folder"}});
    });
  }
  if (is_locked_out || defect == Defect::fails_at_once) {
    record.going = false;
    return after(start_up_time, [this, id = start.run] { sabotage(id); });
  }
  begin_stage(start.run);
}

bool AgentMachine::take_warm_process(Run& run, RuleId rule) {
  run.warm_rule = rule;
  int& free = warm_rules_[{run.task, rule}];
  return std::exchange(free, std::max(free - 1, 0)) > 0;
}

void AgentMachine::begin_stage(RunId id) {
  Run& run = runs_.at(id);
  const Behaviour& behaviour = world_.ledgers.at(run.task).workload.behaviours[run.subtask];
  compute(std::exchange(run.start_up, 0s) + (behaviour.work / behaviour.stages), [this, id] { end_stage(id); });
}

void AgentMachine::end_stage(RunId id) {
  if (!runs_.contains(id)) return;
  Run& run = runs_.at(id);
  if (paused_since_) return held_up_.push_back(id);
  if (run.delay > 0s) return after(std::exchange(run.delay, 0s), [this, id] { end_stage(id); });
  const Behaviour& behaviour = world_.ledgers.at(run.task).workload.behaviours[run.subtask];
  if (++run.stages == behaviour.stages) return finish_run(id);
  if (disk.full) return end_run({.run = id, .outcome = RunOutcome::disk_full});
  save_checkpoint(id);
  behaviour.exits_to_save ? end_run({.run = id, .outcome = RunOutcome::checkpointed}) : begin_stage(id);
}

void AgentMachine::save_checkpoint(RunId id) {
  const Run& run = runs_.at(id);
  Ledger& ledger = world_.ledgers.at(run.task);
  RunRecord& record = record_of(run);
  record.saved_at.push_back(world_.events.now());
  const Blob state{digest_from(world_.random.next()), ledger.workload.behaviours[run.subtask].output_bytes};
  ledger.checkpoints[state.digest] = {run.subtask, record.read, run.stages};
  disk.write(state.digest);
  handle(CheckpointSaved{.run = id, .blob = state, .after = world_.events.now() - record.started - run.paused});
}

void AgentMachine::carry_out(const PauseRuns& pause) {
  if (pause.paused) return void(paused_since_ = world_.events.now());
  const Duration length = world_.events.now() - *std::exchange(paused_since_, std::nullopt);
  for (auto& [id, run] : runs_) {
    run.paused += length;
    if (std::ranges::count(held_up_, id) == 0) run.delay += length;
  }
  for (const RunId id : std::exchange(held_up_, {})) after(0s, [this, id] { end_stage(id); });
}

void AgentMachine::carry_out(const Discard& discard) {
  for (const Digest& digest : discard.digests) disk.files.erase(digest);
}

void AgentMachine::carry_out(const StopRun& stop) {
  if (const auto run = runs_.find(stop.run); run != runs_.end()) {
    RunRecord& record = record_of(run->second);
    record.was_asked_to_stop |= stop.is_graceful;
    if (std::exchange(record.going, false) && !stop.is_graceful)
      world_.checker.on_stop(run->second.task, run->second.subtask, record);
  }
  after(1ms, [this, id = stop.run] { end_run({.run = id, .outcome = RunOutcome::stopped}); });
}

void AgentMachine::carry_out(const Fetch& fetch) {
  request(fetch.transfer, {fetch.from, Exchange::Direction::in, {fetch.blob}, fetch.terms});
}

void AgentMachine::carry_out(const Upload& upload) {
  if (role != Role::volunteer) world_.checker.on_upload(*this, upload.blob.digest);
  request(upload.transfer, {upload.to, Exchange::Direction::out, {upload.blob}});
}

void AgentMachine::request(TransferId transfer, const Exchange::Order& order) {
  transfers().request(transfer, order, [this, transfer](TransferOutcome outcome, const std::string& /*problem*/) {
    handle(Transferred{transfer, outcome});
  });
  if (!std::exchange(is_reporting_progress_, true)) after(world_.timing.heartbeat, [this] { report_progress(); });
}

void AgentMachine::report_progress() {
  TransferProgress progress{transfers().progress()};
  is_reporting_progress_ = !progress.transfers.empty();
  if (!is_reporting_progress_) return;
  after(world_.timing.heartbeat, [this] { report_progress(); });
  handle(std::move(progress));
}

void AgentMachine::carry_out(const StoreInline& store_inline) {
  after(disk_time, [this, transfer = store_inline.transfer, digest = store_inline.inline_file.digest] {
    handle(Transferred{transfer, disk.write(digest) ? TransferOutcome::done : TransferOutcome::disk_full});
  });
}

void AgentMachine::carry_out(const StopTransfer& stop) { transfers().stop(stop.transfer); }

void AgentMachine::carry_out(const LoadGraph& load) {
  transfers().request(TransferId{graph_transfer_--}, {load.from, Exchange::Direction::in, {load.blob}},
                      [this, load](TransferOutcome outcome, const std::string& problem) {
                        GraphLoaded loaded{
                            .seat = load.seat, .problem = problem, .disk_full = outcome == TransferOutcome::disk_full};
                        for (const auto& [task, ledger] : world_.ledgers) {
                          if (outcome == TransferOutcome::done && ledger.graph_blob == load.blob)
                            loaded.graph = ledger.graph;
                        }
                        handle(std::move(loaded));
                      });
}

void AgentMachine::carry_out(const CheckContexts& check) {
  const auto see = [this](SubtaskId, const Context&) { return Hash128{software}; };
  after(disk_time,
        [this, checked = ContextsChecked{check.seat, confirm_contexts(check.query, see)}] { handle(checked); });
}

void AgentMachine::carry_out(const CheckPaths& check) {
  PathsChecked checked{check.seat};
  for (const std::string& path : check.paths) checked.present.push_back(!lacked_paths.contains(path));
  after(disk_time, [this, checked] { handle(checked); });
}

void AgentMachine::carry_out(const SearchPlan& request) {
  constexpr double steps_per_second = 100e6;
  after(from_seconds(static_cast<double>(request.search.steps) / steps_per_second),
        [this, found = search_plan(request)] { handle(found); });
}

void AgentMachine::carry_out(const MakeRoom& room) {
  for (const Digest& digest : room.expendable) disk.files.erase(digest);
  after(disk_time, [this] { handle(RoomMade{!disk.full}); });
}

void AgentMachine::carry_out(const Exit& /*exit*/) {
  after(0s, [this] { crash(false); });
}

Resources AgentMachine::free_resources() const {
  Resources free = resources;
  for (const auto& [id, run] : runs_) free.take(world_.ledgers.at(run.task).whole->needs(run.subtask));
  return free;
}

RunRecord& AgentMachine::record_of(const Run& run) { return world_.ledgers.at(run.task).runs[run.subtask][run.record]; }

void AgentMachine::finish_run(RunId id) {
  if (!runs_.contains(id)) return;
  const Run& run = runs_.at(id);
  const Ledger& ledger = world_.ledgers.at(run.task);
  const Behaviour& behaviour = ledger.workload.behaviours[run.subtask];
  if (behaviour.kills_agent) {
    world_.checker.faults = {.count = world_.checker.faults.count + 1,
                             .damaged_board = world_.checker.faults.damaged_board};
    crash(false);
    return world_.events.after(1s, [this] { start(); });  // As a service manager would.
  }
  if (disk.full) return end_run({.run = id, .outcome = RunOutcome::disk_full});
  if (defect == Defect::fails_at_the_end) return sabotage(id);
  if (ledger.own_failures(run.subtask) < behaviour.failures) {
    return end_run({.run = id, .outcome = RunOutcome::failed, .failure = {"exit status 1", 1}});
  }

  RunEnded ended = make_outputs(ledger, run.subtask, record_of(run));
  ended.run = id;
  end_run(std::move(ended));
}

void AgentMachine::sabotage(RunId id) {
  if (!runs_.contains(id)) return;
  record_of(runs_.at(id)).is_sabotaged = true;
  end_run({.run = id, .outcome = RunOutcome::failed, .failure = {"exit status 1", 1}});
}

RunEnded AgentMachine::make_outputs(const Ledger& ledger, SubtaskId subtask, RunRecord& record) {
  const Task& task = ledger.workload.task;
  const Behaviour& behaviour = ledger.workload.behaviours[subtask];
  std::uint64_t content = hash_in(index_of(subtask) + behaviour.output_bytes, task.rule_of(subtask).run);
  if (behaviour.varies) content += world_.random.next();
  if (lies && lies(subtask)) content = ~content;
  for (const auto& [input, digest] : record.read) content = scramble(content + digest.prefix());

  RunEnded ended{.outcome = RunOutcome::succeeded, .outside = {software}};
  for (const FileId output : task.subtasks[subtask].outputs) {
    const File& file = task.files[output];
    if (ledger.is_absent(output)) {
      ended.outputs.emplace_back();
      continue;
    }
    const Blob blob = behaviour.writes_blank
                          ? Blob{digest_from(0)}
                          : Blob{digest_from(content + index_of(output)), ledger.workload.bytes_of(output)};
    if (file.kind == FileKind::piece && behaviour.varies && blob.digest.prefix() % 4 == 0) continue;
    disk.write(record.wrote[output] = blob.digest);
    if (file.kind == FileKind::piece) {
      ended.pieces.push_back({file.path, blob});
      continue;
    }
    ended.outputs.push_back(blob);
    if (blob.size <= inline_file_bytes_max) ended.inline_files.push_back({blob.digest});
  }
  return ended;
}

void AgentMachine::end_run(RunEnded ended) {
  const auto run = runs_.extract(ended.run);
  if (run.empty()) return;
  RunRecord& record = record_of(run.mapped());
  record.outcome = ended.outcome;
  record.end(world_.events.now());
  ended.duration = world_.events.now() - record.started - run.mapped().paused;
  if (const std::optional<RuleId> rule = run.mapped().warm_rule; rule && ended.outcome == RunOutcome::succeeded) {
    if (const auto free = warm_rules_.find({run.mapped().task, *rule}); free != warm_rules_.end()) ++free->second;
  }
  handle(std::move(ended));
}

}  // namespace artel::sim

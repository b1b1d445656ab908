#include "sim/study/central.hpp"

#include <algorithm>

namespace artel::sim {
namespace {

Digest digest_of_file(std::size_t job, FileId file) { return digest_from((job << 32U) + index_of(file)); }

}  // namespace

Central::Job::Job(std::size_t number, const Workload& workload, Duration now)
    : number(number),
      workload(workload),
      graph(workload.task),
      due(workload.task.deadline ? now + *workload.task.deadline : Duration::max()),
      steps(graph.size()),
      holders(workload.task.files.size()),
      unrun(graph.commands()),
      undelivered(workload.task.results.size()) {
  Table<SubtaskId, Duration> costs(graph.size());
  for (const SubtaskId subtask : graph.subtasks()) {
    Step& step = steps[subtask];
    for (const SubtaskId parent : graph[subtask].after) {
      if (graph.is_command(parent)) step.after.push_back(parent);
      if (graph.is_junction(parent)) std::ranges::copy(graph[parent].after, std::back_inserter(step.after));
    }
    if (!graph.is_command(subtask)) continue;
    costs[subtask] = graph.task().rule_of(subtask).estimate.value_or(0s);
    step.estimate = to_seconds(costs[subtask]);
    step.inputs = graph.all_inputs(subtask);
    order.push_back(subtask);
    for (const SubtaskId parent : step.after) steps[parent].children.push_back(subtask);
    for (const FileId input : step.inputs) {
      if (const auto& maker = graph.task().files[input].maker) steps[*maker].children.push_back(subtask);
    }
  }
  const Table<SubtaskId, Duration> ranks = upward_ranks(graph, costs);
  std::ranges::stable_sort(order, std::greater{}, [&ranks](SubtaskId subtask) { return ranks[subtask]; });
  for (std::size_t place = 0; const SubtaskId subtask : order) {
    steps[subtask].place = place++;
    steps[subtask].rank = to_seconds(ranks[subtask]);
  }
}

bool Central::Job::has_run(std::span<const SubtaskId> subtasks) const {
  return std::ranges::all_of(subtasks, [this](SubtaskId subtask) { return steps[subtask].last_success.has_value(); });
}

Central::Central(const Scenario& scenario, std::uint64_t seed) : world_(seed) {
  world_.timing = scenario.timing;
  for (const Host& node : scenario.nodes) workers_.push_back({node.resources, node.resources});
  while (machines_.size() < scenario.nodes.size() + scenario.boards.size()) {
    const Role role = machines_.size() < server() ? Role::agent : Role::board;
    machines_.emplace_back(world_, std::to_string(machines_.size()), role);
  }
}

void Central::start(std::size_t number) {
  if (number < server()) {
    if (workers_[number].trusted) lose(number);
    workers_[number].trusted = true;
  }
  machines_[number].come_up();
  on_returned();
  advance();
}

void Central::fail(std::size_t number) {
  machines_[number].crash(true);
  if (number >= server()) return;
  for (Run& run : runs_) {
    if (run.spell.node == number) run.spell.until = std::min(run.spell.until, world_.events.now());
  }
  world_.events.after(world_.timing.longest_silence(), [this, number, life = machines_[number].life()] {
    if (machines_[number].life() != life) return;
    lose(number);
    advance();
  });
}

void Central::submit(const Workload& workload) {
  Job& job = jobs_.emplace_back(jobs_.size(), workload, world_.events.now());
  for (const FileId file : workload.task.files.ids()) {
    if (!workload.task.files[file].maker) store(job, file, server());
  }
  note_if_done(job);
  on_submitted(job);
  advance();
}

void Central::report(Record& record) {
  record.reshuffles = reshuffles_;
  for (std::size_t index = 0; Run & run : runs_) {
    run.spell.until = std::min(run.spell.until, world_.events.now());
    const bool is_last_success = run.job->steps[run.subtask].last_success == index++;
    record.add_run(run.spell, run.job->is_done() && (is_last_success || !run.is_redone) ? run.saved_until : 0s);
  }
}

void Central::advance() {
  if (machines_[server()].is_up()) decide();
}

bool Central::holds(const Job& job, FileId file, std::size_t machine) {
  return std::ranges::find(job.holders[file], machine) != job.holders[file].end();
}

void Central::reserve(std::size_t node, const Resources& needs) { workers_[node].free.take(needs); }

void Central::release(std::size_t node, const Resources& needs) { workers_[node].free.add(needs); }

void Central::run(std::size_t node, Job& job, SubtaskId subtask, std::function<void()> ended) {
  const Step& step = job.steps[subtask];
  require(std::ranges::all_of(step.inputs, [&](FileId input) { return holds(job, input, node); }) &&
              job.has_run(step.after),
          4, "a baseline starts #{} too soon", index_of(subtask));
  if (step.last_success && step.stages_saved == 0) {
    for (Run& earlier : runs_) earlier.is_redone |= earlier.job == &job && earlier.subtask == subtask;
  }
  runs_.push_back({&job, subtask, {node, world_.events.now(), Duration::max(), job.graph.needs(subtask).cores}});
  work_on_stage(runs_.size() - 1, job, std::move(ended));
}

void Central::work_on_stage(std::size_t run, Job& job, std::function<void()> ended) {
  const std::size_t node = runs_[run].spell.node;
  const SubtaskId subtask = runs_[run].subtask;
  const Behaviour& behaviour = job.workload.behaviours[subtask];
  machines_[node].compute(behaviour.work / behaviour.stages, [=, this, &job, ended = std::move(ended)] {
    Step& step = job.steps[subtask];
    runs_[run].saved_until = world_.events.now();
    if (++step.stages_saved < job.workload.behaviours[subtask].stages) return work_on_stage(run, job, ended);
    step.stages_saved = 0;
    runs_[run].spell.until = world_.events.now();
    if (!std::exchange(step.last_success, run)) --job.unrun;
    for (const FileId output : job.graph[subtask].outputs) store(job, output, node);
    note_if_done(job);
    ended();
  });
}

void Central::copy(std::size_t node, Exchange::Direction direction, std::size_t other, Job& job, FileId file,
                   std::function<void(bool arrived)> ended) {
  const Blob blob{digest_of_file(job.number, file), job.workload.bytes_of(file)};
  const std::size_t destination = direction == Exchange::Direction::in ? node : other;
  machines_[node].transfers().request(TransferId{++copies_begun_}, {machines_[other].address, direction, {blob}},
                                      [this, node, destination, &job, file, ended = std::move(ended)](
                                          TransferOutcome outcome, const std::string& /*problem*/) {
                                        if (outcome != TransferOutcome::done)
                                          return machines_[node].after(world_.timing.heartbeat,
                                                                       [ended] { ended(false); });
                                        store(job, file, destination);
                                        note_if_done(job);
                                        ended(true);
                                      });
}

void Central::store(Job& job, FileId file, std::size_t machine) {
  if (holds(job, file, machine)) return;
  job.holders[file].push_back(machine);
  machines_[machine].disk.write(digest_of_file(job.number, file));
  if (machine == server() && job.graph.is_result(file)) --job.undelivered;
}

void Central::note_if_done(Job& job) const {
  if (job.unrun == 0 && job.undelivered == 0 && !job.done_at) job.done_at = world_.events.now();
}

void Central::lose(std::size_t node) {
  workers_[node].trusted = false;
  workers_[node].free = workers_[node].resources;
  ++reshuffles_;
  on_lost(node);
}

}  // namespace artel::sim

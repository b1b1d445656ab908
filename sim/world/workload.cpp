#include "sim/world/workload.hpp"

#include <algorithm>
#include <set>

namespace artel::sim {

RuleId Workload::add_rule(std::string name) {
  return task.rules.add({.name = name, .run = std::move(name), .loop = {"i"}});
}

SubtaskId Workload::add(std::string name, const std::vector<SubtaskId>& parents, Behaviour behaviour) {
  Subtask subtask{.rule = add_rule(std::move(name))};
  task.rules.back().loop.clear();
  for (const SubtaskId parent : parents) subtask.inputs.push_back(task.subtasks[parent].outputs.front());
  return add(std::move(subtask), 1, behaviour);
}

SubtaskId Workload::add(Subtask subtask, std::size_t outputs, Behaviour behaviour) {
  const SubtaskId id = behaviours.add(behaviour);
  subtask.values.assign(task.rules[subtask.rule].loop.size(), std::to_string(index_of(id)));
  for (std::size_t output = 0; output < outputs; ++output) {
    subtask.outputs.push_back(task.files.add({"made-" + std::to_string(task.files.size()), id}));
  }
  return task.subtasks.add(std::move(subtask));
}

FileId Workload::ship(std::uint64_t bytes) {
  const Blob content{digest_from((bytes << 20U) + task.files.size()), bytes};
  return task.files.add({"shipped-" + std::to_string(task.files.size()), std::nullopt, content});
}

void Workload::give_checkpoint(RuleId rule, std::uint32_t stages) {
  task.rules[rule].has_checkpoint = true;
  for (const SubtaskId id : task.subtasks.ids()) {
    if (task.subtasks[id].rule != rule || task.subtasks[id].kind != SubtaskKind::command) continue;
    task.subtasks[id].checkpoint = std::string("state");
    behaviours[id].stages = stages;
  }
}

std::uint64_t Workload::bytes_of(FileId file) const {
  if (const auto size = sizes.find(file); size != sizes.end()) return size->second;
  const File& facts = task.files[file];
  return facts.maker ? behaviours[*facts.maker].output_bytes : facts.shipped->size;
}

void Workload::want_the_leaves() {
  std::set<FileId> settled(task.results.begin(), task.results.end());
  for (const Subtask& subtask : task.subtasks) settled.insert(subtask.inputs.begin(), subtask.inputs.end());
  for (const FileId file : task.files.ids()) {
    if (task.files[file].maker && !settled.contains(file)) task.results.push_back(file);
  }
}

void Workload::want_every_output() {
  task.results.clear();
  for (const FileId file : task.files.ids()) {
    if (task.files[file].maker && task.files[file].kind != FileKind::piece) task.results.push_back(file);
  }
}

Digest digest_from(std::uint64_t number) {
  Digest digest;
  const std::uint64_t bits = scramble(number + 1);
  for (std::size_t byte = 0; byte < sizeof bits; ++byte)
    digest.bytes[byte] = static_cast<std::uint8_t>(bits >> (8 * byte));
  return digest;
}

Workload bag(std::size_t count, Behaviour behaviour) { return strips(count, 1, false, behaviour); }

Workload strips(std::size_t width, std::size_t steps, bool coupled, Behaviour behaviour) {
  Workload workload;
  const RuleId rule = workload.add_rule("step");
  if (steps > 1) workload.task.rules[rule].loop = {"t", "p"};
  for (std::size_t index = 0; index < width * steps; ++index) {
    std::set<FileId> inputs;
    if (index >= width) {
      const std::size_t round_before = index - (index % width) - width;
      const auto read = [&](std::size_t strip) { inputs.insert(static_cast<FileId>(round_before + (strip % width))); };
      read(index);
      if (coupled) std::ranges::for_each(std::array{index + 1, index - 1}, read);
    }
    workload.add({.rule = rule, .inputs = {inputs.begin(), inputs.end()}}, 1, behaviour);
    if (steps > 1)
      workload.task.subtasks.back().values = {std::to_string(index / width), std::to_string(index % width)};
  }
  return workload;
}

Workload ring(std::size_t width, std::size_t steps, Behaviour behaviour) {
  constexpr std::uint64_t halo_bytes = 100;
  Workload workload = strips(width, steps, false, behaviour);
  Task& task = workload.task;
  for (const SubtaskId subtask : task.subtasks.ids()) {
    const FileId halo = task.files.add({"halo-" + std::to_string(index_of(subtask)), subtask});
    task.subtasks[subtask].outputs.push_back(halo);
    workload.sizes[halo] = halo_bytes;
    const std::size_t index = index_of(subtask);
    if (index / width + 1 == steps) task.results.push_back(halo);
    if (index < width) continue;
    for (const std::size_t strip : std::set{(index + 1) % width, (index - 1) % width}) {
      const auto neighbour = static_cast<SubtaskId>(index - (index % width) - width + strip);
      task.subtasks[subtask].inputs.push_back(task.subtasks[neighbour].outputs.back());
    }
  }
  workload.has_its_results = true;
  return workload;
}

}  // namespace artel::sim

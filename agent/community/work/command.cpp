#include "agent/community/work/command.hpp"

#include <algorithm>

namespace artel {
namespace {

bool may_have_other_readers(const Graph& graph, FileId file) {
  const std::span<const SubtaskId> readers = graph.readers(file);
  return readers.size() != 1 || !graph.is_command(readers.front()) || graph.is_kept(file);
}

}  // namespace

std::vector<Variable> variables_for_rule(const Replica& replica, RuleId rule, std::span<const std::string> values) {
  const Task& task = replica.view.task();
  std::vector<Variable> variables = variables_of(task, rule, values);
  variables.insert(variables.end(), {{"ARTEL_AGENT", replica.self().agent},
                                     {"ARTEL_TASK", to_string(replica.task)},
                                     {"ARTEL_CORES", std::to_string(task.rules[rule].needs.cores)}});
  // Or what Python prints in one run would come out in a later one's log.
  if (task.rules[rule].is_worker) variables.insert(variables.begin(), {"PYTHONUNBUFFERED", "1"});
  return variables;
}

Command command_for(const Replica& replica, SubtaskId subtask) {
  const Task& task = replica.view.task();
  const Rule& rule = task.rule_of(subtask);
  Command command{.run = rule.run, .shell = task.shell, .timeout = rule.timeout, .is_worker = rule.is_worker};
  command.env = variables_for_rule(replica, task.subtasks[subtask].rule, task.subtasks[subtask].values);
  command.memory = rule.needs.memory;
  command.gpus = rule.needs.gpus;
  const auto attempt =
      1 + std::ranges::count_if(replica.view.track_records().failed_runs(subtask), &FailedRun::has_run);
  command.env.push_back({"ARTEL_SUBTASK", name_of(task, subtask)});
  command.env.push_back({"ARTEL_ATTEMPT", std::to_string(attempt)});
  for (const FileId input : replica.view.lineage().inputs_of(subtask)) {
    command.inputs.push_back({task.files[input].path, *replica.view.lineage().content(input)});
    if (command.inputs.back().blob.size > inline_file_bytes_max && may_have_other_readers(replica.view.graph(), input))
      command.shared_inputs.push_back(task.files[input].path);
  }
  std::ranges::copy(task.subtasks[subtask].absolute_paths(), std::back_inserter(command.absolute_inputs));
  if (const auto empty = task.empty_folders.find(subtask); empty != task.empty_folders.end())
    command.empty_folders = empty->second;
  for (const FileId output : replica.view.graph().declared_outputs(subtask)) {
    command.outputs.push_back(task.files[output].path);
    if (task.files[output].kind == FileKind::listed) command.listed.push_back(task.files[output].path);
    if (task.files[output].is_optional) command.optional_outputs.push_back(task.files[output].path);
  }
  if (const Rare<std::string>& checkpoint = task.subtasks[subtask].checkpoint) command.checkpoint = *checkpoint;
  return command;
}

}  // namespace artel

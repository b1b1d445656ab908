#include "agent/community/work/command.hpp"

#include <algorithm>

namespace artel {
namespace {

bool may_have_other_readers(const Graph& graph, FileId file) {
  const std::span<const SubtaskId> readers = graph.readers(file);
  return readers.size() != 1 || !graph.is_command(readers.front()) || graph.is_kept(file);
}

std::vector<Variable> with_artels_own(std::vector<Variable> variables, const Rule& rule, const Resources& needs,
                                      TaskId task, const std::string& agent) {
  variables.insert(
      variables.end(),
      {{"ARTEL_AGENT", agent}, {"ARTEL_TASK", to_string(task)}, {"ARTEL_CORES", std::to_string(needs.cores)}});
  if (needs.memory > 0) variables.push_back({"ARTEL_MEMORY", std::to_string(needs.memory)});
  // Or what Python prints in one run would come out in a later one's log.
  if (rule.is_worker) variables.insert(variables.begin(), {"PYTHONUNBUFFERED", "1"});
  return variables;
}

}  // namespace

std::vector<Variable> variables_for_rule(const Replica& replica, RuleId id, std::span<const std::string> values) {
  const Task& task = replica.view.task();
  return with_artels_own(variables_of(task, id, values), task.rules[id], task.rules[id].needs, replica.task,
                         replica.self().agent);
}

Command command_for(const View& view, SubtaskId subtask, TaskId id, const std::string& agent) {
  const Task& task = view.task();
  const Rule& rule = task.rule_of(subtask);
  const Resources& needs = view.needs(subtask);
  Command command{.run = rule.run,
                  .shell = task.shell_of(rule),
                  .timeout = task.timeout_of(subtask),
                  .memory = needs.memory,
                  .gpus = needs.gpus,
                  .is_worker = rule.is_worker,
                  .software = rule.software,
                  .secrets = rule.secrets,
                  .keeps_remains = !needs.volunteers,
                  .stages_once = rule.stages_once};
  command.env = with_artels_own(variables_of(task, subtask), rule, needs, id, agent);
  const auto attempt = 1 + std::ranges::count_if(view.track_records().failed_runs(subtask), &FailedRun::has_run);
  command.env.push_back({"ARTEL_SUBTASK", name_of(task, subtask)});
  command.env.push_back({"ARTEL_ATTEMPT", std::to_string(attempt)});
  for (const FileId input : view.lineage().inputs_of(subtask)) {
    command.inputs.push_back({task.files[input].path, *view.lineage().content(input)});
    if (command.inputs.back().blob.size > inline_file_bytes_max && may_have_other_readers(view.graph(), input))
      command.shared_inputs.push_back(task.files[input].path);
  }
  std::ranges::copy(task.subtasks[subtask].absolute_paths(), std::back_inserter(command.absolute_inputs));
  if (const auto empty = task.empty_folders.find(subtask); empty != task.empty_folders.end())
    command.empty_folders = empty->second;
  for (const FileId output : view.graph().declared_outputs(subtask)) {
    command.outputs.push_back(task.files[output].path);
    if (task.files[output].kind == FileKind::listed) command.listed.push_back(task.files[output].path);
    if (task.files[output].is_optional) command.optional_outputs.push_back(task.files[output].path);
  }
  if (const Rare<std::string>& checkpoint = task.subtasks[subtask].checkpoint) command.checkpoint = *checkpoint;
  return command;
}

}  // namespace artel

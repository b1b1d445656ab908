#include "agent/community/work/command.hpp"

#include <algorithm>

namespace artel {

Command command_for(const Replica& replica, SubtaskId subtask) {
  const Task& task = replica.view.task();
  const Rule& rule = task.rule_of(subtask);
  Command command{.run = rule.run, .shell = task.shell, .env = variables_of(task, subtask), .timeout = rule.timeout};
  command.memory = rule.needs.memory;
  command.gpus = rule.needs.gpus;
  const auto attempt =
      1 + std::ranges::count_if(replica.view.track_records().failed_runs(subtask), &FailedRun::has_run);
  command.env.insert(command.env.end(), {{"ARTEL_AGENT", replica.self().agent},
                                         {"ARTEL_TASK", to_string(replica.task)},
                                         {"ARTEL_SUBTASK", name_of(task, subtask)},
                                         {"ARTEL_CORES", std::to_string(rule.needs.cores)},
                                         {"ARTEL_ATTEMPT", std::to_string(attempt)}});
  for (const FileId input : replica.view.graph().all_inputs(subtask)) {
    command.inputs.push_back({task.files[input].path, *replica.view.lineage().content(input)});
  }
  if (const auto empty = task.empty_folders.find(subtask); empty != task.empty_folders.end())
    command.empty_folders = empty->second;
  for (const FileId output : replica.view.graph().declared_outputs(subtask)) {
    command.outputs.push_back(task.files[output].path);
    if (task.files[output].kind == FileKind::listed) command.listed.push_back(task.files[output].path);
  }
  return command;
}

}  // namespace artel

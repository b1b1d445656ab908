#include "lib/task/import/dag_step.hpp"

#include <algorithm>

#include "lib/task/import/late_value.hpp"
#include "lib/task/limits.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

namespace fs = std::filesystem;

std::string staged_path(const std::string& path) { return fmt::format("{}/{}", staging_folder, path); }

Rule rule_of(const JobGroup& group, const Dag::Node& node) {
  Rule rule = group.jobs.front().rule;
  rule.name = group.name;
  rule.retries = node.retries;
  if (!group.has_scripts) {
    // Each of DAGMan's tries has all of the job's own.
    rule.retries = std::min(((node.retries + 1) * (group.jobs.front().max_retries + 1)) - 1, retries_max);
    return rule;
  }
  rule.timeout = Duration::zero();
  for (const CondorJob& job : group.jobs) {
    const Resources& needs = job.rule.needs;
    rule.needs.cores = std::max(rule.needs.cores, needs.cores);
    rule.needs.gpus = std::max(rule.needs.gpus, needs.gpus);
    rule.needs.memory = std::max(rule.needs.memory, needs.memory);
    if (!job.rule.timeout) rule.timeout.reset();
    if (rule.timeout)
      rule.timeout = std::min(*rule.timeout + (*job.rule.timeout * (job.max_retries + 1)), duration_max);
  }
  return rule;
}

/// Takes an input straight from its sources, for a job that needs no staging folder.
void add_direct(const Carried& input, const std::vector<Source>& sources, std::vector<JobScript::File>& files) {
  for (const Source& source : sources) {
    if (source.origin.size() <= input.path.size()) {
      files.push_back({source.path + input.path.substr(source.origin.size()), input.name});
    } else if (source.path != source.origin) {
      files.push_back({source.path, fs::path(input.name) / source.origin.substr(input.path.size() + 1)});
    } else if (files.empty() || files.back().path != input.path || files.back().name != input.name) {
      files.push_back({input.path, input.name});
    }
  }
}

class StepMaker {
 public:
  StepMaker(const Dag& dag, const JobGroup& group, const Cluster& cluster, const fs::path& folder,
            const DagOutputs& outputs, DagInputs& inputs)
      : dag_(dag),
        node_(dag.nodes[group.node]),
        group_(group),
        cluster_(cluster),
        folder_(folder),
        outputs_(outputs),
        inputs_(inputs) {}

  Step make() && {
    inputs_.start(group_);
    command_.unlisted = group_.unlisted;
    command_.retries = node_.retries;
    if (group_.has_scripts) add_scripts();
    for (const CondorJob& job : group_.jobs) {
      if (!job.command.empty()) add_job(job);
    }
    for (const std::string& path : cluster_.sources) {
      inputs_.check_unwritten(path, node_.place);
      if (path.starts_with('/') || !(group_.has_scripts || inputs_.follows_script())) continue;
      command_.fixed.push_back(path);
      stage(inputs_.take({path, "", node_.place}, false));
    }
    stage(inputs_.unlisted());

    Step step{.rule = rule_of(group_, node_), .inputs = inputs_.spellings()};
    for (const std::string& path : group_.outputs) {
      step.outputs.push_back(outputs_.spelling(path, group_));
      command_.outputs.push_back({.path = outputs_.stored(path, group_), .origin = path});
    }
    if (!group_.unlisted.empty()) step.outputs.push_back(group_.unlisted + '/');
    step.rule.run = text_of(std::move(command_));
    if (step.rule.run.size() <= text_bytes_max) return step;
    refuse_in(node_.place, "{} needs a command of over {} bytes; {}", quote(group_.name), text_bytes_max,
              group_.has_scripts ? "with scripts, a node must queue fewer jobs or follow fewer outputs"
                                 : "transfer a directory in place of its files");
  }

 private:
  void stage(const std::vector<Source>& sources) { std::ranges::copy(sources, std::back_inserter(command_.staged)); }

  void add_scripts() {
    stage(inputs_.take_folder((node_.pre ? node_.pre : node_.post)->place));
    // Earlier runs fill this one, so it is not shipped, but a script may expect to write there.
    if (std::error_code ignored; fs::is_directory(folder_ / "results", ignored)) command_.empty_folders = {"results"};
    if (node_.pre) command_.pre = script_of(*node_.pre);
    if (node_.post) command_.post = script_of(*node_.post);
  }

  NodeCommand::Script script_of(const NodeScript& script) {
    const NodeFacts facts{node_.name,  node_.retries,        dag_.nodes.size(),
                          cluster_.id, cluster_.jobs.size(), node_.pre != nullptr};
    NodeCommand::Script made{.folder = path_from(folder_, node_.folder),
                             .program = script.program,
                             .is_shipped = !is_system_program(script.program),
                             .arguments = arguments_for(script, facts),
                             .deferral = script.deferral};
    if (made.folder.starts_with('/')) {
      refuse_in(script.place, "the scripts of {} would run outside the DAG's folder; move its DIR", quote(node_.name));
    }
    for (const std::string& word : script.arguments) {
      if (!word.starts_with('/') || path_from(folder_, word).starts_with('/')) continue;
      refuse_in(script.place, "a script works on a copy of the DAG's folder; make {} a relative path", quote(word));
    }
    if (!made.is_shipped) return made;
    std::string path = path_from(folder_, node_.folder / script.program);
    const std::vector<Source> sources = inputs_.take({path, "", script.place}, false);
    if (path.starts_with('/')) {
      path = "../" + sources.front().path;
    } else {
      stage(sources);
    }
    made.program = "./" + (folder_ / path).lexically_relative(folder_ / made.folder).string();
    return made;
  }

  void add_job(const CondorJob& job) {
    JobScript script{.job = &job, .unlisted = group_.has_scripts ? std::string(staging_folder) : group_.unlisted};
    std::vector<std::pair<const Carried*, std::vector<Source>>> taken;
    const bool has_pre = command_.pre.has_value();
    if (job.program) taken.emplace_back(&*job.program, inputs_.take(*job.program, has_pre));
    for (const Carried& input : job.inputs) taken.emplace_back(&input, inputs_.take(input, has_pre));
    const bool is_staged = group_.has_scripts || !inputs_.unlisted().empty();
    for (const auto& [input, sources] : taken) {
      if (is_staged && is_safe_path(input->path)) {
        stage(sources);
        script.inputs.push_back({staged_path(input->path), input->name});
      } else {
        add_direct(*input, sources, script.inputs);
      }
    }

    const auto destination = [&](const Carried& output) {
      if (group_.has_scripts || has_late_value(output.path)) return script.unlisted + '/' + output.path;
      return outputs_.stored(output.path, group_);
    };
    if (job.stdout_file) script.stdout_path = destination(*job.stdout_file);
    if (job.stderr_file) script.stderr_path = destination(*job.stderr_file);
    for (const Carried& output : job.outputs) {
      const std::string path = destination(output);
      if (path != script.stdout_path && path != script.stderr_path) script.outputs.push_back({path, output.name});
    }
    command_.jobs.push_back(std::move(script));
  }

  const Dag& dag_;
  const Dag::Node& node_;
  const JobGroup& group_;
  const Cluster& cluster_;
  const fs::path& folder_;
  const DagOutputs& outputs_;
  DagInputs& inputs_;
  NodeCommand command_;
};

}  // namespace

Step step_of(const Dag& dag, const JobGroup& group, const Cluster& cluster, const fs::path& folder,
             const DagOutputs& outputs, DagInputs& inputs) {
  return StepMaker(dag, group, cluster, folder, outputs, inputs).make();
}

}  // namespace artel::task_file

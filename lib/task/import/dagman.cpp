#include "lib/task/import/dagman.hpp"

#include <algorithm>

#include "lib/task/file/words.hpp"
#include "lib/task/import/dag_step.hpp"
#include "lib/task/limits.hpp"

namespace artel::task_file {
namespace {

namespace fs = std::filesystem;

/// Scripts judge and retry all of a node's jobs together, so those share a subtask.
std::vector<JobGroup> groups_of(const Dag::Node& node, std::uint32_t index, const Cluster& cluster, Remarks& remarks) {
  const bool has_several = cluster.jobs.size() > 1;
  if (node.runs_scripts()) {
    remarks.note("their scripts run on an agent, and the files that those make come back under unlisted/", node.name);
    if (has_several) remarks.note("their jobs run one after another, since they have scripts", node.name);
    return {{node.name, index, cluster.jobs, true}};
  }
  if (has_several && node.retries > 0) remarks.note("each of their jobs is retried by itself", node.name);
  std::vector<JobGroup> groups;
  for (const CondorJob& job : cluster.jobs) groups.push_back({job.rule.name, index, {&job, 1}});
  return groups;
}

std::vector<Step> steps_of(const Dag& dag, DagFolder& folder, Remarks& remarks) {
  JobMaker maker(folder.path(), remarks);
  std::vector<Cluster> clusters(dag.nodes.size());
  for (std::size_t node = 0; node < clusters.size(); ++node) {
    remarks.attempt([&] { clusters[node] = maker.cluster_of(dag.nodes[node]); });
  }
  remarks.throw_if_refused();

  Ancestry ancestry(dag);
  DagOutputs outputs(folder, dag.nodes.size(), remarks);
  std::vector<std::vector<JobGroup>> groups(dag.nodes.size());
  for (const std::uint32_t node : dag.order) {
    groups[node] = groups_of(dag.nodes[node], node, clusters[node], remarks);
    for (JobGroup& group : groups[node]) outputs.add(group, ancestry.rank(node), dag.nodes[node].name);
  }

  DagInputs inputs(dag, groups, outputs, folder, ancestry, remarks);
  std::vector<Step> steps;
  std::set<std::string> names;
  std::size_t links = 0;
  const auto add_step = [&](const JobGroup& group) {
    const Place& place = dag.nodes[group.node].place;
    if (!is_fit_name(group.name) || !names.insert(group.name).second) {
      refuse_in(place, "{} is taken, or cannot name a subtask; rename the node", quote(group.name));
    }
    Step& step = steps.emplace_back(step_of(dag, group, clusters[group.node], folder.path(), outputs, inputs));
    for (const Parent& parent : dag.parents[group.node]) {
      for (const JobGroup& earlier : groups[parent.job]) step.after.push_back(earlier.name);
    }
    if ((links += step.after.size() + step.inputs.size()) <= links_max) return;
    give_up_in(place, "over {} inputs and dependencies; split the DAG", links_max);
  };
  for (const std::uint32_t node : dag.order) {
    for (const JobGroup& group : groups[node]) remarks.attempt([&] { add_step(group); });
  }
  remarks.throw_if_refused();
  return steps;
}

}  // namespace

std::vector<std::string> import_dagman(const fs::path& file, std::string_view bytes, const fs::path& task_file) {
  Remarks remarks;
  const Dag dag = read_dag(file, bytes, remarks);
  DagFolder folder(fs::weakly_canonical(fs::absolute(file).parent_path()), task_file);
  Outline outline{.name = file.stem(), .env = {condor_variables()}, .steps = steps_of(dag, folder, remarks)};
  for (const Step& step : outline.steps) std::ranges::copy(step.outputs, std::back_inserter(outline.results));
  save(task_file, text_of(outline));
  folder.make_links();
  return remarks.notes();
}

}  // namespace artel::task_file

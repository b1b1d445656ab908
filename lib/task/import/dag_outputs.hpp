#pragma once

#include "lib/task/import/condor_job.hpp"
#include "lib/task/import/dag_folder.hpp"

// In HTCondor, jobs share the submitting machine's folders, and a file is whatever was last put there. In a task, a
// path has one maker or is shipped.
namespace artel::task_file {

/// The jobs of one subtask: a single one, or all those of a node that has scripts.
struct JobGroup {
  std::string name;
  std::uint32_t node = 0;
  std::span<const CondorJob> jobs;
  bool has_scripts = false;

  /// The paths that it is known to write.
  std::set<std::string> outputs;
  /// The folder that takes its other files, at their paths from the DAG's folder. Empty if it can have none.
  std::string unlisted;
  /// How the paths start that the submit file gives to some of those.
  std::vector<std::string> unlisted_stems;

  /// Whether its unlisted files may add to this path. Those that nothing names count only for a path that is missing.
  bool may_write(const std::string& path, bool is_missing) const;
};

/// Who writes each path, and where the task keeps each version.
class DagOutputs {
 public:
  using Writers = std::map<std::string, std::vector<const JobGroup*>, std::less<>>;

  DagOutputs(const DagFolder& folder, std::size_t nodes, Remarks& remarks)
      : folder_(folder), rank_digits_(std::to_string(nodes).size()), remarks_(remarks) {}

  /// Fills in what the group writes. Groups come parents first, and must stay in place.
  void add(JobGroup& group, std::size_t rank, const std::string& node_name);

  const Writers& writers() const { return writers_; }
  /// Where this group's version of an output is kept. The last has the path itself.
  std::string stored(const std::string& path, const JobGroup& group) const;
  /// The same, as an input or output of a task.
  std::string spelling(const std::string& path, const JobGroup& group) const;

 private:
  void add_output(const Carried& output, JobGroup& group);

  const DagFolder& folder_;
  std::size_t rank_digits_;
  Remarks& remarks_;
  Writers writers_;
  std::set<std::string> directories_;
};

}  // namespace artel::task_file

#include "lib/task/import/dag_outputs.hpp"

#include <algorithm>

#include "lib/task/import/late_value.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

std::string path_part(const JobGroup& group) {
  std::string part = group.name;
  std::ranges::replace(part, '/', '_');
  return part;
}

std::string stem_of(const std::string& path) { return path.substr(0, path.find('\0')); }

}  // namespace

bool JobGroup::may_write(const std::string& path, bool is_missing) const {
  const auto overlaps = [&](const std::string& stem) { return path.starts_with(stem) || stem.starts_with(path + '/'); };
  if (has_scripts || std::ranges::any_of(unlisted_stems, overlaps)) return true;
  const CondorJob& job = jobs.front();
  const bool is_under_home = job.home.empty() || path.starts_with(job.home + '/');
  return is_missing && (job.emptied.empty() ? job.lists_no_outputs && parent_of(path) == job.home : is_under_home);
}

void DagOutputs::add(JobGroup& group, std::size_t rank, const std::string& node_name) {
  for (const CondorJob& job : group.jobs) {
    for (const Carried& output : job.outputs) add_output(output, group);
    if (job.stdout_file) add_output(*job.stdout_file, group);
    if (job.stderr_file) add_output(*job.stderr_file, group);
    for (const Carried& input : job.inputs) {
      if (input.name == ".") directories_.insert(input.path);
      for (auto above = parent_of(input.path); !above.empty(); above = parent_of(above)) directories_.emplace(above);
    }
  }
  const bool has_unlisted = std::ranges::any_of(group.jobs, &CondorJob::has_unlisted_outputs);
  if (has_unlisted) {
    remarks_.note("their files come back under unlisted/, since transfer_output_files does not name them", node_name);
  }
  if (has_unlisted || group.has_scripts || !group.unlisted_stems.empty()) {
    // The number makes a later node's folder sort later.
    group.unlisted = fmt::format("unlisted/{:0{}}-{}", rank, rank_digits_, path_part(group));
  }
}

void DagOutputs::add_output(const Carried& output, JobGroup& group) {
  if (has_late_value(output.path)) {
    group.unlisted_stems.push_back(stem_of(output.path));
    remarks_.note("they come back under unlisted/, since $(RETRY) names them", with_late_names(output.path));
  } else if (group.outputs.insert(output.path).second) {
    std::vector<const JobGroup*>& writers = writers_[output.path];
    writers.push_back(&group);
    if (writers.size() == 2) {
      remarks_.note("written by several jobs, of which all but the last add their name", output.path);
    }
  }
}

std::string DagOutputs::stored(const std::string& path, const JobGroup& group) const {
  return writers_.at(path).back() == &group ? path : path + '.' + path_part(group);
}

std::string DagOutputs::spelling(const std::string& path, const JobGroup& group) const {
  return stored(path, group) + (directories_.contains(path) || folder_.is_directory(path) ? "/" : "");
}

}  // namespace artel::task_file

#include "lib/task/import/workflow.hpp"

#include <algorithm>

#include "lib/task/file/mistake.hpp"
#include "lib/task/import/precedence.hpp"
#include "lib/task/import/record.hpp"
#include "lib/task/load/local_folder.hpp"

namespace artel {
namespace task_file {
namespace {

Precedence precedence_of(const Workflow& workflow) {
  Precedence parents(workflow.jobs.size());
  for (const Workflow::Edge& edge : workflow.edges) parents[edge.child].push_back({edge.parent});
  return parents;
}

}  // namespace

std::optional<Workflow> parse_trace(const std::string& bytes, const std::string& default_name) {
  // White space, byte order marks, and the other half of a character in UTF-16.
  const std::string_view lead(" \t\r\n\xef\xbb\xbf\xfe\xff\0", 10);
  const std::string_view start = std::string_view(bytes).substr(std::min(bytes.find_first_not_of(lead), bytes.size()));
  std::optional<Record> record;
  if (start.starts_with('<') && !start.starts_with("<<")) record = read_dax(bytes);
  // This spares nearly every task in JSON a second reading.
  const bool may_be_wfformat = bytes.find("\"workflow\"") != std::string::npos || bytes.find('\0') != std::string::npos;
  if (start.starts_with('{') && may_be_wfformat) record = read_wfformat(bytes);
  if (!record) return std::nullopt;
  if (record->name.empty()) record->name = default_name;
  return workflow_of(*record);
}

}  // namespace task_file

std::optional<Workflow> read_trace(const std::filesystem::path& path) {
  if (std::error_code ignored; !is_regular_file(path, ignored)) return std::nullopt;
  return task_file::in_file(path, [&] {
    return task_file::parse_trace(task_file::read_whole(path, "give the path of a task file or a trace"), path.stem());
  });
}

std::vector<std::uint32_t> parents_first(const Workflow& workflow) {
  return task_file::order_of(task_file::precedence_of(workflow),
                             [&](std::uint32_t job) { return workflow.jobs[job].id; });
}

std::uint64_t edge_bytes(const Workflow& workflow) {
  std::uint64_t bytes = 0;
  for (const Workflow::Edge& edge : workflow.edges) bytes += edge.bytes;
  return bytes;
}

double total_work(const Workflow& workflow) {
  double work = 0;
  for (const Workflow::Job& job : workflow.jobs) work += job.work;
  return work;
}

double critical_path(const Workflow& workflow) {
  const task_file::Precedence parents = task_file::precedence_of(workflow);
  std::vector<double> ends(parents.size());
  double longest = 0;
  for (const std::uint32_t job : parents_first(workflow)) {
    for (const task_file::Parent& parent : parents[job]) ends[job] = std::max(ends[job], ends[parent.job]);
    ends[job] += workflow.jobs[job].work;
    longest = std::max(longest, ends[job]);
  }
  return longest;
}

}  // namespace artel

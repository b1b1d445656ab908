#include "lib/task/import/replay.hpp"

#include <cmath>
#include <set>

#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/import/writer.hpp"
#include "lib/task/limits.hpp"

namespace artel {
namespace task_file {
namespace {

constexpr double replayed_bytes_max = 1e13;  // ext4 holds files a little larger.

std::vector<std::string> subtask_names(const Workflow& workflow) {
  std::set<std::string_view> taken;
  for (const Workflow::Job& job : workflow.jobs) taken.insert(job.id);
  std::vector<std::string> names;
  std::size_t spare = 0;
  for (const Workflow::Job& job : workflow.jobs) {
    std::string& name = names.emplace_back(job.id);
    if (is_fit_name(name)) continue;
    do {
      name = fmt::format("job-{}", ++spare);
    } while (taken.contains(name));
  }
  return names;
}

/// A file is its number, the task's id and then a hole: none is like another, so none is spared a transfer, and making
/// it costs nothing. A job's outputs have consecutive numbers.
std::string replay_command(Duration sleep, const Workflow::Job& job, const std::vector<std::uint64_t>& sizes) {
  if (job.outputs.empty()) return fmt::format("sleep {}", to_seconds(sleep));
  std::string list;
  for (const std::uint32_t file : job.outputs) list += fmt::format(" {}", sizes[file]);
  std::string command = fmt::format(
      "sleep {} & n={}\n"
      "for size in{}; do echo $n $ARTEL_TASK > data/$n; truncate -s $size data/$n; n=$((n + 1)); done\n"
      "wait $!\n",
      to_seconds(sleep), job.outputs.front(), list);
  if (command.size() <= text_bytes_max) return command;
  throw InputError(fmt::format("{} writes too many files for one command; give a smaller trace", quote(job.id)));
}

void make_input(const std::filesystem::path& path, std::uint64_t bytes) {
  std::error_code error;
  create_directories(path.parent_path(), error);
  save(path, path.filename().string() + ' ' + path.parent_path().filename().string() + '\n');
  resize_file(path, bytes, error);
  if (error) throw InputError(fmt::format("cannot write {}: {}; lower --data-scale", path.string(), error.message()));
}

}  // namespace
}  // namespace task_file

void write_replay(const Workflow& workflow, const Scales& scales, const std::filesystem::path& task_file) {
  std::vector<std::string> paths;
  std::vector<std::uint64_t> sizes;
  const std::string shipped = task_file.stem().string() + ".inputs";
  for (const Workflow::File& file : workflow.files) {
    const double bytes = std::round(static_cast<double>(file.bytes) * scales.data);
    if (bytes > task_file::replayed_bytes_max) throw InputError("a file would be over 10 TB; lower --data-scale");
    paths.push_back(fmt::format("{}/{}", file.maker ? "data" : shipped, paths.size()));
    sizes.push_back(static_cast<std::uint64_t>(bytes));
  }

  const std::vector<std::string> names = task_file::subtask_names(workflow);
  task_file::Outline outline{.name = workflow.name};
  auto edge = workflow.edges.begin();
  for (std::uint32_t index = 0; index < names.size(); ++index) {
    const Workflow::Job& job = workflow.jobs[index];
    if (job.work * scales.time > to_seconds(duration_max)) {
      throw InputError(fmt::format("{} would take over 100 days; lower --time-scale", task_file::quote(job.id)));
    }
    const Duration sleep = from_seconds(job.work * scales.time);
    task_file::Step step{
        {.name = names[index], .run = task_file::replay_command(sleep, job, sizes), .estimate = sleep, .cache = false}};
    std::set<std::optional<std::uint32_t>> makers;
    for (const std::uint32_t file : job.inputs) {
      step.inputs.push_back(paths[file]);
      makers.insert(workflow.files[file].maker);
    }
    for (const std::uint32_t file : job.outputs) step.outputs.push_back(paths[file]);
    for (; edge != workflow.edges.end() && edge->child == index; ++edge) {
      if (!makers.contains(edge->parent)) step.after.push_back(names[edge->parent]);
    }
    outline.steps.push_back(std::move(step));
  }

  task_file::save(task_file, task_file::text_of(outline));
  for (std::size_t file = 0; file < paths.size(); ++file) {
    if (!workflow.files[file].maker) task_file::make_input(task_file.parent_path() / paths[file], sizes[file]);
  }
}

}  // namespace artel

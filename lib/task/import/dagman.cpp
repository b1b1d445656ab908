#include "lib/task/import/dagman.hpp"

#include <algorithm>
#include <utility>

#include "lib/base/sort_unique.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/import/condor_job.hpp"
#include "lib/task/import/job_script.hpp"
#include "lib/task/import/writer.hpp"
#include "lib/task/limits.hpp"
#include "lib/task/names.hpp"

// In HTCondor, jobs share the submitting machine's folders, and a file is whatever was last put there. In a task, a
// path has one maker or is shipped.
namespace artel::task_file {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t ancestry_steps_max = 1'000'000'000;

std::string joined(std::string_view folder, std::string_view name) { return fs::path(folder) / name; }

class DagTranslator {
 public:
  DagTranslator(const Dag& dag, const fs::path& folder, const fs::path& task_file, Remarks& remarks)
      : dag_(dag),
        folder_(folder),
        task_file_(task_file),
        task_folder_(fs::weakly_canonical(fs::absolute(task_file).parent_path())),
        remarks_(remarks),
        jobs_(dag.nodes.size()),
        unlisted_(dag.nodes.size()),
        follows_unlisted_(dag.nodes.size()),
        ranks_(dag.nodes.size()),
        marks_(dag.nodes.size()) {
    for (std::size_t i = 0; i < dag.order.size(); ++i) ranks_[dag.order[i]] = i + 1;
  }

  void write(const std::string& name) {
    JobMaker maker(folder_, remarks_);
    for (std::size_t node = 0; node < jobs_.size(); ++node) {
      remarks_.attempt([&] { jobs_[node] = maker.jobs_of(dag_.nodes[node]); });
    }
    remarks_.throw_if_refused();
    for (const std::uint32_t node : dag_.order) declare_outputs(node);
    Outline outline{.name = name};
    for (const std::uint32_t node : dag_.order) {
      node_ = node;
      lineage_ = {node};
      extended_ = 0;
      for (const CondorJob& job : jobs_[node]) {
        remarks_.attempt([&] { outline.steps.push_back(step_of(job)); });
      }
    }
    remarks_.throw_if_refused();
    for (const Step& step : outline.steps) std::ranges::copy(step.outputs, std::back_inserter(outline.results));
    save(task_file_, text_of(outline));
    for (const auto& [target, link] : links_) make_link(target, task_folder_ / link);
  }

 private:
  struct Writer {
    std::uint32_t node;
    const CondorJob* job;
  };
  using Writers = std::map<std::string, std::vector<Writer>, std::less<>>;

  void declare_outputs(std::uint32_t node) {
    for (const Parent& parent : dag_.parents[node]) {
      if (follows_unlisted_[parent.job] || !unlisted_[parent.job].empty()) follows_unlisted_[node] = true;
    }
    for (const CondorJob& job : jobs_[node]) {
      const auto declare = [&](const Carried& output) {
        std::vector<Writer>& writers = writers_[output.path];
        if (writers.empty() || writers.back().job != &job) writers.push_back({node, &job});
      };
      std::ranges::for_each(job.outputs, declare);
      if (job.stdout_file) declare(*job.stdout_file);
      if (job.stderr_file) declare(*job.stderr_file);
      for (const Carried& input : job.inputs) {
        if (input.name == ".") directories_.insert(input.path);
        for (auto above = parent_of(input.path); !above.empty(); above = parent_of(above)) directories_.emplace(above);
      }
      if (!job.lists_no_outputs && job.emptied.empty()) continue;
      // The number makes a later job's folder sort later.
      const std::size_t digits = std::to_string(jobs_.size()).size();
      const std::string own = fmt::format("unlisted/{:0{}}-{}", ranks_[node], digits, path_part(job));
      unlisted_[node][&job] = joined(job.home, own);
      remarks_.note("their files come back under unlisted/, since transfer_output_files does not name them",
                    dag_.nodes[node].name);
    }
  }

  static std::string path_part(const CondorJob& job) {
    std::string part = job.rule.name;
    std::ranges::replace(part, '/', '_');
    return part;
  }

  /// Where this job's version of an output is kept. The last has the path itself.
  std::string stored(const std::string& path, const CondorJob& job) const {
    return writers_.at(path).back().job == &job ? path : path + '.' + path_part(job);
  }

  std::string spelling(const std::string& path, const CondorJob& job) const {
    std::error_code ignored;
    const bool is_directory = directories_.contains(path) || fs::is_directory(folder_ / path, ignored);
    return stored(path, job) + (is_directory ? "/" : "");
  }

  /// Finds the parents of one more in the lineage, nearest first, and marks them with the rank of its start.
  bool extend_lineage() {
    if (extended_ == lineage_.size()) return false;
    const std::vector<Parent>& parents = dag_.parents[lineage_[extended_++]];
    spend(parents.size());
    for (const Parent& parent : parents) {
      if (std::exchange(marks_[parent.job], ranks_[node_]) != ranks_[node_]) lineage_.push_back(parent.job);
    }
    return true;
  }

  bool is_ancestor(std::uint32_t node) {
    while (marks_[node] != ranks_[node_]) {
      if (!extend_lineage()) return false;
    }
    return true;
  }

  void spend(std::size_t steps) {
    if ((steps_ += steps) <= ancestry_steps_max) return;
    throw Refusals({at(dag_.nodes[node_].place, "finding who makes each input takes too long; make them PARENTs")});
  }

  const CondorJob* latest_before(const std::vector<Writer>& writers) {
    auto writer = std::ranges::lower_bound(writers, ranks_[node_], {}, [&](Writer one) { return ranks_[one.node]; });
    while (writer != writers.begin()) {
      --writer;
      spend(1);
      if (is_ancestor(writer->node)) return writer->job;
    }
    return nullptr;
  }

  /// Takes the input, or a directory that it lies in, from the latest ancestor that makes it. `is_written` is set if
  /// any job writes there, ancestor or not.
  bool take_output(const Carried& input, Step& step, JobScript& script, bool& is_written) {
    for (std::string_view path = input.path; !path.empty(); path = parent_of(path)) {
      const auto writers = writers_.find(path);
      if (writers == writers_.end()) continue;
      is_written = true;
      const CondorJob* maker = latest_before(writers->second);
      if (maker == nullptr) continue;
      step.inputs.push_back(spelling(writers->first, *maker));
      script.inputs.push_back({stored(writers->first, *maker) + input.path.substr(path.size()), input.name});
      return true;
    }
    return false;
  }

  /// If the input is a directory, takes the ancestors' outputs that lie in it. `is_written` is as above.
  std::vector<JobScript::File> take_contents(const Carried& input, Step& step, bool& is_written) {
    std::vector<JobScript::File> files;
    const std::string start = input.path + '/';
    for (auto inside = writers_.lower_bound(start); inside != writers_.end() && inside->first.starts_with(start);
         ++inside) {
      is_written = true;
      const CondorJob* maker = latest_before(inside->second);
      if (maker == nullptr) continue;
      step.inputs.push_back(spelling(inside->first, *maker));
      if (const std::string kept = stored(inside->first, *maker); kept != inside->first) {
        files.push_back({kept, joined(input.name, inside->first.substr(start.size()))});
      } else if (files.empty() || files.back().path != input.path) {
        files.push_back({input.path, input.name});
      }
    }
    return files;
  }

  /// Takes all that the ancestors leave unlisted in the input's folder, for the job to look in. False if they leave
  /// none.
  bool take_unlisted(const Carried& input, Step& step, JobScript& script) {
    if (!follows_unlisted_[node_]) return false;
    const std::string home(parent_of(input.path));
    const auto [known, is_new] = homes_.try_emplace(home, false);
    if (is_new) {
      while (extend_lineage()) {
      }
      for (const std::uint32_t ancestor : std::span(lineage_).subspan(1)) {
        for (const auto& [job, folder] : unlisted_[ancestor]) {
          if (job->home != home) continue;
          step.inputs.push_back(folder + '/');
          known->second = true;
        }
      }
    }
    const std::string name = fs::path(input.path).filename();
    if (known->second) script.sought.push_back({joined(home, "unlisted/" + name), input.name});
    return known->second;
  }

  /// A task ships only from its own folder, and never a path that it makes. A link gets round both.
  std::string shipped(const Carried& input, bool is_written) {
    const fs::path target = folder_ / input.path;
    if (!is_written && is_safe_path(input.path) && task_folder_ == folder_) return input.path;
    if (const fs::path way = task_folder_.lexically_relative(target); *way.begin() != "..") {
      refuse_in(input.place, "the input {} would hold the task itself; list what the job needs of it",
                quote(target.string()));
    }
    const std::string link =
        fmt::format("{}.inputs/{}/{}", task_file_.stem().string(), links_.size() + 1, target.filename().string());
    return links_.try_emplace(target, link).first->second;
  }

  void take_input(const Carried& input, Step& step, JobScript& script) {
    bool is_written = false;
    if (take_output(input, step, script, is_written)) return;
    const std::vector<JobScript::File> contents = take_contents(input, step, is_written);
    std::error_code ignored;
    if (const fs::file_status status = fs::status(folder_ / input.path, ignored); fs::exists(status)) {
      const std::string path = shipped(input, is_written);
      step.inputs.push_back(path + (fs::is_directory(status) ? "/" : ""));
      script.inputs.push_back({path, input.name});
      if (follows_unlisted_[node_] && input.name != script.program) {
        remarks_.note("shipped as they are on disk; remove any that an earlier node is to make", input.path);
      }
    } else if (contents.empty() && !take_unlisted(input, step, script)) {
      refuse_in(input.place, "the input {} of {} is not on disk, and no earlier node makes it; add it, or a PARENT",
                quote(input.path), quote(step.rule.name));
    }
    std::ranges::copy(contents, std::back_inserter(script.inputs));
  }

  void give_outputs(const CondorJob& job, Step& step, JobScript& script) {
    std::set<std::string> given;
    const auto add = [&](const Carried& output) {
      if (!given.insert(output.path).second) return false;
      if (stored(output.path, job) != output.path) {
        remarks_.note("written by several jobs, of which all but the last add their name", output.path);
      }
      step.outputs.push_back(spelling(output.path, job));
      return true;
    };
    for (const auto& [file, path] :
         {std::pair(&job.stdout_file, &script.stdout_path), std::pair(&job.stderr_file, &script.stderr_path)}) {
      if (const std::optional<Carried>& stream = *file) {
        add(*stream);
        *path = stored(stream->path, job);
      }
    }
    for (const Carried& output : job.outputs) {
      if (add(output)) script.outputs.push_back({stored(output.path, job), output.name});
    }
    if (const auto folder = unlisted_[node_].find(&job); folder != unlisted_[node_].end()) {
      script.unlisted = folder->second;
      step.outputs.push_back(folder->second + '/');
    }
  }

  Step step_of(const CondorJob& job) {
    homes_.clear();
    Step step{.rule = job.rule};
    if (!is_fit_name(step.rule.name) || !names_.insert(step.rule.name).second) {
      refuse_in(job.place, "{} is taken, or cannot name a subtask; rename the node", quote(step.rule.name));
    }
    for (const Parent& parent : dag_.parents[node_]) {
      for (const CondorJob& earlier : jobs_[parent.job]) step.after.push_back(earlier.rule.name);
    }
    JobScript script{.program = job.program ? job.program->name : "",
                     .command = job.command,
                     .stdin_name = job.stdin_name,
                     .emptied = job.emptied,
                     .keeps_new_files = job.lists_no_outputs};
    if (job.program) take_input(*job.program, step, script);
    for (const Carried& input : job.inputs) take_input(input, step, script);
    sort_unique(step.inputs);
    give_outputs(job, step, script);
    step.rule.run = job.command.empty() ? "true" : text_of(script);
    if (step.rule.run.size() > text_bytes_max) {
      refuse_in(job.place, "{} needs a command of over {} bytes; transfer a directory in place of its files",
                quote(step.rule.name), text_bytes_max);
    }
    if ((named_ += step.after.size() + step.inputs.size()) <= links_max) return step;
    throw Refusals({at(job.place, fmt::format("over {} inputs and dependencies; split the DAG", links_max))});
  }

  static void make_link(const fs::path& target, const fs::path& link) {
    std::error_code error;
    if (fs::is_symlink(link, error)) fs::remove(link, error);
    fs::create_directories(link.parent_path(), error);
    fs::create_symlink(target, link, error);
    if (error)
      throw InputError(fmt::format("cannot make the link {}: {}; clear its place", link.string(), error.message()));
  }

  const Dag& dag_;
  fs::path folder_;
  fs::path task_file_;
  fs::path task_folder_;
  Remarks& remarks_;

  // By node.
  std::vector<std::vector<CondorJob>> jobs_;
  std::vector<std::map<const CondorJob*, std::string>> unlisted_;
  std::vector<bool> follows_unlisted_;
  std::vector<std::size_t> ranks_;  // Its place in the order, from 1.
  std::vector<std::size_t> marks_;

  Writers writers_;  // Parents first.
  std::set<std::string> directories_;
  std::map<fs::path, std::string> links_;  // By target.
  std::set<std::string> names_;
  std::size_t steps_ = 0;
  std::size_t named_ = 0;

  // Of the step that is being made.
  std::uint32_t node_ = 0;
  std::vector<std::uint32_t> lineage_;  // That node, and the ancestors that are found so far.
  std::size_t extended_ = 0;
  std::map<std::string, bool> homes_;  // Whether an ancestor leaves unlisted files there.
};

}  // namespace

std::vector<std::string> import_dagman(const fs::path& file, std::string_view bytes, const fs::path& task_file) {
  Remarks remarks;
  const Dag dag = read_dag(file, bytes, remarks);
  DagTranslator(dag, fs::weakly_canonical(fs::absolute(file).parent_path()), task_file, remarks).write(file.stem());
  return remarks.notes();
}

}  // namespace artel::task_file

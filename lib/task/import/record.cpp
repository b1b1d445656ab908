#include "lib/task/import/record.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/import/precedence.hpp"
#include "lib/task/limits.hpp"

namespace artel::task_file {
namespace {

/// One file, and all edges together.
constexpr std::uint64_t traced_bytes_max = 1'000'000'000'000'000'000;

double read_measure(std::string_view text, std::size_t line, std::string_view unit, double most) {
  const std::optional<double> number = parse_number(text);
  if (number && *number <= most) return std::max(0.0, *number);
  refuse_at(line, "{} is not a number of {} up to {:.0f}; correct it", quote(text), unit, most);
}

class WorkflowBuilder {
 public:
  explicit WorkflowBuilder(const Record& record) : record_(record), parents_(record.jobs.size()) {}

  Workflow build() && {
    if (record_.jobs.empty()) refuse("the trace has no jobs; give one that lists some");
    if (record_.jobs.size() > subtasks_max) refuse("the trace has over {} jobs; give a smaller one", subtasks_max);
    workflow_ = {.name = record_.name, .format = record_.format};
    for (const Record::Job& job : record_.jobs) add_job(job);
    for (const Record::Link& link : record_.links) {
      count_link(link.line);
      parents_[find(link.child, link.line)].push_back({find(link.parent, link.line), link.line});
    }
    if (record_.links.empty()) infer_parents();
    tidy(parents_);
    order_of(parents_, [&](std::uint32_t job) { return record_.jobs[job].id; });
    for (std::uint32_t job = 0; job < parents_.size(); ++job) add_inputs(job);
    return std::move(workflow_);
  }

 private:
  struct Name {
    std::map<std::uint32_t, std::uint32_t> file_by_maker;
    std::optional<std::uint32_t> initial;
  };

  void count_link(std::size_t line) {
    if (++links_ > links_max) refuse_at(line, "the trace has over {} dependencies; give a smaller one", links_max);
  }

  std::uint32_t add_file(Workflow::File file) {
    if (workflow_.files.size() == files_max) refuse("the trace has over {} files; give a smaller one", files_max);
    workflow_.files.push_back(file);
    return static_cast<std::uint32_t>(workflow_.files.size() - 1);
  }

  void add_job(const Record::Job& job) {
    const auto index = static_cast<std::uint32_t>(workflow_.jobs.size());
    if (const auto [first, is_new] = places_.emplace(job.id, index); !is_new) {
      refuse_at(job.line, "the job {} repeats the one on line {}; give each its own id", quote(job.id),
                record_.jobs[first->second].line);
    }
    if (!job.runtime) refuse_at(job.line, "the job {} has no runtime; add one, in seconds", quote(job.id));
    Workflow::Job& added = workflow_.jobs.emplace_back(Workflow::Job{.id = job.id, .work = *job.runtime});
    for (const Record::Use& use : job.writes) {
      const auto [file, is_new] = names_[use.file].file_by_maker.try_emplace(index);
      if (!is_new) continue;
      file->second = add_file({use.bytes, index});
      added.outputs.push_back(file->second);
    }
  }

  std::uint32_t find(const std::string& id, std::size_t line) const {
    const auto place = places_.find(id);
    if (place == places_.end()) refuse_at(line, "no job is named {}; add it, or remove this dependency", quote(id));
    return place->second;
  }

  void infer_parents() {
    for (std::uint32_t job = 0; job < parents_.size(); ++job) {
      const Record::Job& reader = record_.jobs[job];
      for (const Record::Use& use : reader.reads) {
        for (const auto& made : names_[use.file].file_by_maker) {
          count_link(reader.line);
          if (made.first != job) parents_[job].push_back({made.first, reader.line});
        }
      }
    }
  }

  /// Either list may be long, so the shorter is walked.
  std::vector<std::uint32_t> made_by_parents(const Name& name, const std::vector<Parent>& parents) const {
    std::vector<std::uint32_t> files;
    if (name.file_by_maker.size() < parents.size()) {
      for (const auto& [maker, file] : name.file_by_maker) {
        if (std::ranges::binary_search(parents, maker, {}, &Parent::job)) files.push_back(file);
      }
    } else {
      for (const Parent& parent : parents) {
        const auto made = name.file_by_maker.find(parent.job);
        if (made != name.file_by_maker.end()) files.push_back(made->second);
      }
    }
    return files;
  }

  void add_inputs(std::uint32_t job) {
    const Record::Job& reader = record_.jobs[job];
    std::vector<std::uint32_t>& inputs = workflow_.jobs[job].inputs;
    std::map<std::uint32_t, std::uint64_t> bytes_from;
    std::set<std::string_view> seen;
    for (const Record::Use& use : reader.reads) {
      if (!seen.insert(use.file).second) continue;
      Name& name = names_[use.file];
      if (name.file_by_maker.empty()) {
        if (!name.initial) name.initial = add_file({use.bytes, std::nullopt});
        inputs.push_back(*name.initial);
      }
      for (const std::uint32_t file : made_by_parents(name, parents_[job])) {
        count_link(reader.line);
        inputs.push_back(file);
        bytes_from[*workflow_.files[file].maker] += workflow_.files[file].bytes;
        if ((bytes_ += workflow_.files[file].bytes) <= traced_bytes_max) continue;
        refuse_at(reader.line, "the edges carry over {} bytes; correct the sizes", traced_bytes_max);
      }
    }
    for (const Parent& parent : parents_[job]) workflow_.edges.push_back({parent.job, job, bytes_from[parent.job]});
  }

  const Record& record_;
  Workflow workflow_;
  Precedence parents_;
  std::unordered_map<std::string_view, std::uint32_t> places_;
  std::unordered_map<std::string_view, Name> names_;
  std::size_t links_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace

double read_runtime(std::string_view text, std::size_t line) {
  return read_measure(text, line, "seconds", to_seconds(duration_max));
}

std::uint64_t read_file_size(std::string_view text, std::size_t line) {
  return static_cast<std::uint64_t>(std::round(read_measure(text, line, "bytes", traced_bytes_max)));
}

Workflow workflow_of(const Record& record) { return WorkflowBuilder(record).build(); }

}  // namespace artel::task_file

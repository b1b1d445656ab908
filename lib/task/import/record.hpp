#pragma once

#include <string_view>

#include "lib/task/import/workflow.hpp"

namespace artel::task_file {

/// A trace as its file states it, whatever the format. Nothing in it is checked against anything else.
struct Record {
  struct Use {
    std::string file;
    std::uint64_t bytes = 0;
  };
  struct Job {
    std::string id;
    std::size_t line = 0;
    std::optional<double> runtime;
    std::vector<Use> reads;
    std::vector<Use> writes;
  };
  struct Link {
    std::string parent;
    std::string child;
    std::size_t line = 0;
  };

  std::string name;
  std::string format;
  std::vector<Job> jobs;
  std::vector<Link> links;
};

// All of these throw Mistake.

/// Nothing for JSON of another kind.
std::optional<Record> read_wfformat(const std::string& json);
Record read_dax(std::string_view xml);

/// Negative numbers, which generators of traces let through, count as 0.
double read_runtime(std::string_view text, std::size_t line);
std::uint64_t read_file_size(std::string_view text, std::size_t line);

Workflow workflow_of(const Record& record);

/// As `read_trace`, from the file's content.
std::optional<Workflow> parse_trace(const std::string& bytes, const std::string& default_name);

}  // namespace artel::task_file

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace artel {

/// A workflow as a WfFormat or DAX trace records it. It has no cycle. Numbers are places in `jobs` and `files`.
struct Workflow {
  struct Job {
    std::string id;
    double work = 0;                    // Seconds at speed 1.
    std::vector<std::uint32_t> inputs;  // Its parents' files and initial ones, each once.
    std::vector<std::uint32_t> outputs;
  };
  /// Jobs that write the same name each have a file of their own.
  struct File {
    std::uint64_t bytes = 0;
    std::optional<std::uint32_t> maker;  // None for an initial input.
  };
  struct Edge {
    std::uint32_t parent = 0;
    std::uint32_t child = 0;
    std::uint64_t bytes = 0;
  };

  std::string name;
  std::string format;     // `WfFormat 1.5`, `DAX 2.1`.
  std::vector<Job> jobs;  // In the trace's order, where a child may precede its parent.
  std::vector<File> files;
  std::vector<Edge> edges;  // Each pair once, sorted by child and then by parent.
};

/// Nothing if the file is no trace, by its content; a pipe is left unread. Throws InputError for a faulty trace, as
/// `file:line: cause; what to do`.
std::optional<Workflow> read_trace(const std::filesystem::path& path);

/// The jobs, each after its parents.
std::vector<std::uint32_t> parents_first(const Workflow& workflow);

std::uint64_t edge_bytes(const Workflow& workflow);
double total_work(const Workflow& workflow);
/// The most work along one path, without transfers.
double critical_path(const Workflow& workflow);

}  // namespace artel

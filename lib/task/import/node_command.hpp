#pragma once

#include "lib/task/import/job_script.hpp"

namespace artel::task_file {

/// In a subtask, the folder that stands for the DAG's folder on the submitting machine.
inline constexpr std::string_view staging_folder = ".dag";

/// One of a subtask's inputs, and where HTCondor would have it.
struct Source {
  std::size_t rank = 0;  // Of the node that makes it, or 0 if it is shipped.
  std::string path;      // The subtask's.
  std::string origin;    // From the DAG's folder, or absolute. Empty for a node's unlisted files.
};

/// All that one subtask runs: a job, or a whole node with its scripts.
struct NodeCommand {
  struct Script {
    std::string folder;   // From the DAG's.
    std::string program;  // From that folder, or absolute.
    bool is_shipped = false;
    std::vector<std::string> arguments;
    std::optional<NodeScript::Deferral> deferral;
  };

  /// If there are any, they are laid over each other in the staging folder, by rank, and jobs take inputs from there.
  std::vector<Source> staged;
  /// The paths in there that the import has read, and that no script may change.
  std::vector<std::string> fixed;
  std::vector<std::string> empty_folders;
  std::optional<Script> pre;
  std::vector<JobScript> jobs;
  std::optional<Script> post;
  /// With scripts, jobs write to the staging folder. These leave it at the end, and other changes go to `unlisted`.
  std::vector<Source> outputs;
  std::string unlisted;
  std::uint32_t retries = 0;
};

std::string text_of(NodeCommand command);

}  // namespace artel::task_file

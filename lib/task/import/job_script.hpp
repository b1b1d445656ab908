#pragma once

#include "lib/task/import/condor_job.hpp"

namespace artel::task_file {

/// HTCondor runs a job in one flat folder, where a subtask finds files at their paths. This script bridges the two.
struct JobScript {
  struct File {
    std::string path;  // The subtask's.
    std::string name;  // The job's.
  };

  const CondorJob* job = nullptr;
  std::vector<File> inputs;
  std::string stdout_path;
  std::string stderr_path;
  std::vector<File> outputs;
  std::string unlisted;  // Stands for the DAG's folder, for the files that the job does not list.
};

/// For the task's `env`: the variables that HTCondor gives every job. A copy in each command would triple a task's
/// size.
Variable condor_variables();
/// The line that every job's script needs before it.
inline constexpr std::string_view job_preamble = "eval \"condor=($CONDOR_VARIABLES)\"\n";

/// For a job that is all that its subtask runs. If the job fails, the script ends with its status.
std::string text_of(const JobScript& script);

/// For a job in a node with scripts. It leaves the files that it is given as they are, has its own `max_retries`, and
/// sets `status` to its exit code, or to minus its signal. Only with `has_post` does a failed job hand back its
/// outputs.
std::string text_within_node(const JobScript& script, bool has_post);

/// A path as a word for the shell that no program takes for an option.
std::string here(std::string_view path);

}  // namespace artel::task_file

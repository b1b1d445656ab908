#pragma once

#include <string>
#include <vector>

namespace artel::task_file {

/// HTCondor runs a job in one flat folder, where a subtask finds files at their paths. This script bridges the two.
struct JobScript {
  struct File {
    std::string path;  // The subtask's.
    std::string name;  // The job's.
  };

  std::vector<File> inputs;
  /// For `a/b/c`, the last that matches `a/b/*/c`.
  std::vector<File> sought;
  std::string program;  // To be made executable, as HTCondor does.
  std::vector<std::string> command;
  std::string stdin_name;
  std::string stdout_path;
  std::string stderr_path;
  std::vector<File> outputs;
  std::string unlisted;  // Takes the contents of `emptied`, and if asked, every file that is new or changed.
  std::vector<std::string> emptied;
  bool keeps_new_files = false;
};

std::string text_of(const JobScript& script);

}  // namespace artel::task_file

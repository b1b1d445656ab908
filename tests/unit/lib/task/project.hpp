#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "lib/base/error.hpp"
#include "lib/task/load/task_file.hpp"

namespace artel::test {

/// A temporary folder with some files in it, in which task files are tried out.
class Project {
 public:
  explicit Project(const std::vector<std::string>& files = {}) {
    std::string name = std::filesystem::temp_directory_path() / "artel-task-XXXXXX";
    REQUIRE(::mkdtemp(name.data()) != nullptr);
    folder_ = name;
    for (const std::string& file : files) write(file, "content");
  }
  Project(const Project&) = delete;
  Project& operator=(const Project&) = delete;
  ~Project() { std::filesystem::remove_all(folder_); }

  const std::filesystem::path& folder() const { return folder_; }

  void write(const std::string& path, const std::string& content) const {
    std::filesystem::create_directories((folder_ / path).parent_path());
    std::ofstream(folder_ / path, std::ios::binary) << content;
  }

  /// Whatever loads must also be fit to post.
  Task load(const std::string& source, const std::vector<Variable>& overrides = {},
            const std::string& name = "task.yaml") const {
    write(name, source);
    Task task = load_task_file(folder_ / name, overrides).task;
    for (File& file : task.files) {
      if (!file.maker) file.shipped = Blob();
    }
    REQUIRE_NOTHROW(validate(task));
    return task;
  }

  /// The message, from the line number on; empty if the task loads.
  std::string mistake(const std::string& source, const std::vector<Variable>& overrides = {}) const {
    try {
      load(source, overrides);
      return "";
    } catch (const InputError& error) {
      const std::string message = error.what();
      const std::string file = (folder_ / "task.yaml:").string();
      REQUIRE(message.starts_with(file));
      return message.substr(file.size());
    }
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace artel::test

#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "lib/task/file/visibility.hpp"
#include "lib/task/task.hpp"

namespace artel {

struct LoadedTask {
  /// Valid once each file with no maker has its `shipped` filled in, from `folder / path`.
  Task task;
  /// Absolute: where the task file is.
  std::filesystem::path folder;
  std::vector<std::string> remarks;
  /// Expands it again, with globs and patterns blind to some of the files on disk. If there are targets, it has only
  /// what they need.
  std::function<LoadedTask(const PathFilter& visibility, const std::vector<std::string>& targets)> reload;
};

/// Reads a task file and expands its loops and globs. `overrides` replace the values under `vars` and `params`.
/// The paths in `made` count as being in its folder. Throws InputError, as `file:line: cause; what
/// to do`.
LoadedTask load_task_file(const std::filesystem::path& path, const std::vector<Variable>& overrides = {},
                          const std::vector<std::string>& made = {});

/// The same, for a file that would be at this path.
LoadedTask load_task_text(const std::filesystem::path& path, std::string text);

/// The overrides in a YAML or JSON file of names and values. Throws InputError.
std::vector<Variable> load_overrides(const std::filesystem::path& path);

/// A task of one command, as typed in a terminal.
struct OneLiner {
  /// A program and its arguments. They are text, but for `$x` or `${x}` where a loop sets `x`.
  std::vector<std::string> command;
  std::vector<std::string> each;  // `i=1..9`, `x=a,b`, a pattern or a sheet.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

/// Paths are relative to `folder`, which is absolute. Throws InputError.
LoadedTask load_one_liner(const OneLiner& line, const std::filesystem::path& folder,
                          const std::vector<std::string>& made = {});

}  // namespace artel

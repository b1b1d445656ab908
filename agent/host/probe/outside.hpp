#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/host/probe/files.hpp"
#include "agent/host/run/environment.hpp"
#include "agent/node/effects.hpp"
#include "lib/graph/mentions.hpp"

namespace artel {

/// Sums up what a command names outside its folder, for the Context of its run. It blocks.
class OutsideProbe {
 public:
  OutsideProbe(const Environment& environment, std::optional<Sandbox> sandbox)
      : environment_(environment), files_(std::move(sandbox)) {}

  struct Named {
    std::string name;  // A path, or a program's.
    Use use = Use::unknown;
    FileStatus file;
    std::optional<Hash128> content;
    bool is_input = false;
  };

  /// Call it before the command starts.
  std::vector<Named> before(const Command& command);
  /// Fills in `outside`, `marks` and `written`.
  void after(const std::vector<Named>& before, RunEnded& ended);

  /// Those that a run of it would have now.
  Few<std::uint32_t> marks_of(const Task& task, SubtaskId subtask);

  ContextsChecked check(const CheckContexts& request);
  PathsChecked check(const CheckPaths& request) const;
  /// The first of its absolute inputs that the command could not read, or null.
  const std::string* lacked_by(const Command& command) const;

 private:
  Mentions mentions_of(const Command& command) const;
  /// The rules that name each path, and are not seen to write it.
  std::map<std::string, std::set<RuleId>> readers_of_paths(const Task& task) const;
  std::vector<Named> look(const Command& command);
  FileStatus stat_named(const std::string& path, Use use);
  std::optional<WrittenFile> as_written(const Named& old, const FileStatus& now, bool is_changed);
  bool is_as_left(const WrittenFile& written, const FileStatus& now);
  Hash128 share_of(const Named& named);

  const Environment& environment_;
  FileProbe files_;
};

}  // namespace artel

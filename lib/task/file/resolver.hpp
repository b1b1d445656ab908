#pragma once

#include "lib/task/file/subtask_names.hpp"
#include "lib/task/file/unordered_task.hpp"

namespace artel::task_file {

/// What one entry of `inputs`, `after` or `results` stands for.
struct Resolution {
  Links links;                 // Sorted, and no file holds another.
  std::vector<FileId> opened;  // The listed directories that it takes pieces from.
};
using SharedResolution = std::shared_ptr<const Resolution>;

/// Looks up entries, and keeps the answers that were dear. Every method may throw Mistake.
class Resolver {
 public:
  Resolver(const Sources& sources, UnorderedTask& unordered);

  /// With no reader, for a result. `may_recur` says that other subtasks are likely to ask the same.
  SharedResolution path(const Expansion& path, std::optional<SubtaskId> reader, bool may_recur);
  SharedResolution name(const std::string& name);

  /// Throws unless it is all right for this entry to stand for nothing.
  void excuse_nothing(const Expansion& path, std::optional<SubtaskId> reader) const;

  /// The files that hold this one, if they are inputs of anything.
  std::vector<FileId> holders_of(FileId file) const;

 private:
  Resolution look_up(const Expansion& path, std::optional<SubtaskId> reader);
  void add_waits(const Expansion& path, SubtaskId reader, Links& links);
  Resolution open(const Expansion& path, Resolution whole, const std::vector<FileId>& directories);
  FileId ship(std::string_view path);

  const Sources& sources_;
  UnorderedTask& unordered_;
  Task& task_;
  Finder finder_;
  SubtaskNames names_;
  StringMap<SharedResolution> paths_;
  StringMap<SharedResolution> groups_;
  std::unordered_map<std::string_view, FileId> shipped_;
  std::unordered_map<std::string_view, FileId> shipped_directories_;  // With no slash at the end.
};

}  // namespace artel::task_file

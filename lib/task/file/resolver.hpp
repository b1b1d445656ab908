#pragma once

#include "lib/task/file/subtask_names.hpp"
#include "lib/task/file/unordered_task.hpp"

namespace artel::task_file {

/// What one entry of `inputs`, `after` or `results` stands for.
struct Resolution {
  Links links;                 // Sorted, and no file holds another.
  std::vector<FileId> opened;  // The listed directories that it takes pieces from.
  bool is_open = false;        // The task is posted, and a placeholder among the links may yet add to them.
};
using SharedResolution = std::shared_ptr<const Resolution>;

/// Looks up entries, and keeps the answers that were dear. Every method may throw Mistake.
class Resolver {
 public:
  Resolver(const Sources& sources, UnorderedTask& unordered);

  /// Call it before any lookup, and whenever more subtasks have been declared.
  void take_in(std::span<const SubtaskId> declared);

  /// With no reader, for a result. `may_recur` says that other subtasks are likely to ask the same.
  SharedResolution path(const Expansion& path, std::optional<SubtaskId> reader, bool may_recur);
  SharedResolution name(const std::string& name, SubtaskId reader);
  /// The same for two lookups that are sure to give the same.
  std::string key_of(const Expansion& path, std::optional<SubtaskId> reader) const;
  std::string key_of(const std::string& name, SubtaskId reader) const;

  const SubtaskNames& names() const { return names_; }

  /// Throws unless it is all right for this entry to stand for nothing.
  void excuse_nothing(const Expansion& path, std::optional<SubtaskId> reader) const;

  /// The files that hold this one, if they are inputs of anything.
  std::vector<FileId> holders_of(FileId file) const;

 private:
  Resolution look_up(const Expansion& path, std::optional<SubtaskId> reader);
  /// Until the task is posted, its rounds are placeholders, and none of a loop's waits for another.
  void hide_later_rounds(SubtaskId reader, Links& links) const;
  bool are_in_one_loop(SubtaskId one, SubtaskId other) const;
  bool is_dismissed(std::optional<SubtaskId> reader, RuleId maker) const;
  void prefer_shipped(SubtaskId reader, std::vector<FileId>& files) const;
  void add_waits(const Expansion& path, std::optional<SubtaskId> reader, Links& links);
  Resolution finished(Links links) const;
  Resolution open(const Expansion& path, Resolution whole, const std::vector<FileId>& directories);
  FileId ship(std::string_view path);
  void note_shipped(FileId file);

  const Sources& sources_;
  UnorderedTask& unordered_;
  const Task& task_;
  Disk no_disk_;
  // These keep what they have seen, so they are new after each declaration.
  std::optional<Finder> finder_;
  std::optional<Finder> made_finder_;
  SubtaskNames names_;
  StringMap<SharedResolution> paths_;
  StringMap<SharedResolution> groups_;
  StringMap<FileId> shipped_;
  StringMap<FileId> shipped_directories_;  // With no slash at the end.
};

}  // namespace artel::task_file

#pragma once

#include "lib/task/file/resolver.hpp"

namespace artel::task_file {

template <class Sorted, class Ids>
bool holds_any(const Sorted& sorted, const Ids& ids) {
  return std::ranges::any_of(ids, [&](auto id) { return std::ranges::binary_search(sorted, id); });
}

/// The entries of one subtask.
struct Gathered {
  Links own;
  std::vector<SharedResolution> shared;
  std::vector<FileId> opened;
  std::vector<FileId> required;
};

/// Sees to it that a subtask has each of its links once: either itself, or through one junction.
class Junctions {
 public:
  Junctions(TaskEditor& editor, const Resolver& resolver)
      : editor_(editor), task_(editor.task()), resolver_(resolver) {}

  /// False if the subtask must have these links itself, since another of its junctions has some of them.
  bool share(const SharedResolution& resolution, Gathered& gathered);
  Links settle(Gathered gathered, RuleId rule);
  /// Those that a directory among them holds.
  void drop_enclosed(std::vector<FileId>& sorted) const;

 private:
  bool brings(const std::vector<FileId>& sorted, FileId file) const;
  bool takes_in(const std::vector<FileId>& files, const SharedResolution& resolution);
  bool overlap(const SharedResolution& a, const SharedResolution& b);
  SubtaskId junction_for(const SharedResolution& resolution, RuleId rule);

  TaskEditor& editor_;
  const Task& task_;
  const Resolver& resolver_;
  // These are only looked up, so the order of addresses decides nothing.
  std::map<SharedResolution, SubtaskId> junctions_;
  std::map<SharedResolution, std::vector<FileId>> sorted_paths_;  // Those that a directory might hold.
  std::map<std::pair<SharedResolution, SharedResolution>, bool> overlaps_;
};

}  // namespace artel::task_file

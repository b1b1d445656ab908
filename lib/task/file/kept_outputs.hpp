#pragma once

#include <set>
#include <span>

#include "lib/task/file/unordered_task.hpp"

namespace artel::task_file {

/// The outputs that the task's `keep` names. Each is a result, but one that `get` does not bring.
class KeptOutputs {
 public:
  /// Throws Mistake.
  KeptOutputs(const Spec& spec, UnorderedTask& unordered);

  /// Call it once the other results among these files are chosen.
  void consider(std::span<const FileId> files);
  /// Call it once all other results have been chosen anew.
  void restore();
  /// Throws Mistake for an entry that names no output, and none that may yet come.
  void refuse_unmatched(const PatternIndex& conditional) const;

 private:
  struct Entry {
    Expansion path;
    std::size_t line = 0;
    std::vector<Glob> globs;
    bool has_matched = false;
  };

  UnorderedTask& unordered_;
  std::vector<Entry> entries_;
  std::set<FileId> kept_;
};

}  // namespace artel::task_file

#pragma once

#include <algorithm>
#include <memory>

#include "lib/task/file/feeds.hpp"
#include "lib/task/file/finder.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/recipe.hpp"

// A task is built in three steps, each of which throws Mistake: declare, connect, put in order.
namespace artel::task_file {

/// Inputs and `after`s.
struct Links {
  std::vector<FileId> files;
  std::vector<SubtaskId> after;

  std::size_t size() const { return files.size() + after.size(); }
  void add(const Links& more);
  /// Also drops repeats.
  void sort();
};

/// The listed directories that a subtask's values come from, and the placeholders that may make more of them.
struct Origin {
  Links links;          // Sorted.
  bool is_open = true;  // Some of those contents are unknown, so the subtask is a placeholder.
};

/// The pieces of one listed directory.
struct DirectoryPieces {
  Outputs pieces;
  Disk no_disk;
  Finder finder{pieces, no_disk};
};

/// A task whose subtasks are still in the order of the file.
struct UnorderedTask {
  Task task;
  Outputs outputs;
  std::vector<std::string> matched;  // The paths on disk that patterns took their values from, or may yet.
  std::size_t expanded_bytes = 0;

  Table<SubtaskId, std::shared_ptr<const Origin>> origins;
  std::map<FileId, DirectoryPieces> listings;  // Of the listed directories whose contents are known.
  std::set<FileId> looped_over;
  PatternIndex unmade;  // What the placeholders may make.
  /// For each placeholder, those of its links that every subtask of it will have.
  std::map<SubtaskId, Links> certain;
  /// A reader and a maker, where the maker's placeholder might replace a file that the reader finds on disk.
  RulePairs doubts;

  /// These count toward the limits.
  void count_text(std::string_view text);
  FileId add_file(File file);

  /// Does `work` with the subtask's variables, and puts its name on a mistake.
  template <class Work>
  void in_subtask(SubtaskId subtask, const Vars& vars, Work work) const {
    try {
      work(Scope{&vars, task.rule_of(subtask).loop, task.subtasks[subtask].values});
    } catch (Mistake& mistake) {
      mistake.subtask = name_of(task, subtask);
      std::ranges::replace(mistake.subtask, unknown_value.front(), '*');
      throw;
    }
  }
};

/// What a task is expanded from.
struct Sources {
  const Spec& spec;
  const Feeds& feeds;
  Disk& loop_disk;
  Disk& input_disk;
  const Contents* contents = nullptr;  // Null until the task is posted.
  /// The doubts on which a reader does not wait. Null while they are only being gathered.
  const RulePairs* dismissed = nullptr;
};

/// Unrolls the loops, and gives each subtask its outputs.
UnorderedTask declare(const Sources& sources);

/// Fills in inputs, `after` and the results.
void connect(const Sources& sources, UnorderedTask& unordered);

/// Moves a subtask ahead only where an earlier one waits on it. Refuses a cycle.
Task put_in_order(const Spec& spec, UnorderedTask& unordered);

}  // namespace artel::task_file

#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "lib/task/file/absolute_paths.hpp"
#include "lib/task/file/feeds.hpp"
#include "lib/task/file/finder.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/recipe.hpp"
#include "lib/task/file/round_patterns.hpp"
#include "lib/task/file/task_editor.hpp"

// Subtasks are first declared, with their outputs, and then connected. Each step may throw Mistake.
namespace artel::task_file {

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

/// What took the place of a loop's placeholders. Whoever waited for those looks through this, and not the whole task.
struct Batch {
  std::vector<SubtaskId> waiting_junctions;  // One comes once for each placeholder that it was after.
  std::vector<SubtaskId> subtasks;
  Outputs outputs;
  PatternIndex unmade;
};

struct UnmatchedPattern {
  Expansion path;
  std::size_t line = 0;
};

/// What is known of a task that is being expanded. Its subtasks are in the order in which they were declared.
struct UnorderedTask {
  explicit UnorderedTask(TaskEditor& editor) : editor(editor), task(editor.task()) {}

  TaskEditor& editor;
  const Task& task;
  Outputs outputs;
  PatternIndex unmade;  // What the placeholders may make.
  Table<SubtaskId, std::shared_ptr<const Origin>> origins;
  std::map<FileId, DirectoryPieces> listings;  // Of the listed directories whose contents are known.
  std::set<FileId> looped_over;

  LoopState loops;
  std::map<Round, Stop> stops;  // Of the rounds that have a judge.
  std::optional<RoundPatterns> round_patterns;

  // These serve only the posting.
  Outputs leftovers;                 // Patterns pass over the files on disk that these cover.
  std::vector<std::string> matched;  // The paths on disk that patterns took their values from, or may yet.
  /// For each placeholder, those of its links that every subtask of it will have.
  std::map<SubtaskId, Links> certain;
  /// A reader and a maker, where the maker's placeholder might replace a file that the reader finds on disk.
  RulePairs doubts;
  /// The first pattern that matched nothing. Only once all outputs are known can anyone say why.
  std::optional<UnmatchedPattern> unmatched;

  bool has_open_loop() const { return loops.last_rounds.size() < task.loops.size(); }

  /// A subtask sees only what is made at its own place in the order of rounds, or before.
  Round place_of(SubtaskId subtask) const {
    const Round round = task.subtasks[subtask].round;
    return round == Round{} ? round_of(task.rule_of(subtask).stage, -1) : round;
  }

  const Origin* origin_of(SubtaskId subtask) const {
    return origins.contains(subtask) ? origins[subtask].get() : nullptr;
  }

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
  AbsolutePaths& absolute;
  /// The doubts on which a reader does not wait. Null while they are only being gathered.
  const RulePairs* dismissed = nullptr;
  bool is_posted = false;
};

}  // namespace artel::task_file

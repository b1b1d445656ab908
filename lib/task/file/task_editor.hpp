#pragma once

#include <set>
#include <unordered_map>

#include "lib/task/file/string_map.hpp"
#include "lib/task/growth.hpp"
#include "lib/task/task.hpp"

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

/// Makes every change to a task's subtasks, files and edges. An id never changes: what is no longer wanted is retired,
/// and gets its id back if it is declared again. Only a loop's old rounds give their ids up. Throws Mistake past a
/// limit.
class TaskEditor {
 public:
  /// The task has no subtasks yet. Changes are noted in `growth`, if there is one.
  explicit TaskEditor(Task& task, Growth* growth = nullptr);

  const Task& task() const { return task_; }

  SubtaskId add(Subtask subtask);
  /// The id that `add_file` would give.
  FileId id_for(const File& file) const;
  FileId add_file(File file);
  /// They are sorted, and it has none of them. A subtask's own lists stay sorted too.
  void link(SubtaskId subtask, const Links& links);
  void link_empty_folder(SubtaskId subtask, std::string path) {
    task_.empty_folders[subtask].push_back(std::move(path));
  }
  void unlink(SubtaskId subtask);
  void set_result(FileId file, bool is_result);
  /// Makes it a result that `get` does not bring, unless it is one already.
  void keep_on_the_board(FileId file);
  bool is_result(FileId file) const { return is_result_[file]; }
  void set_absolute_inputs(SubtaskId subtask, std::vector<std::string> paths);
  void clear_results();

  /// Until all is retired.
  void keep(FileId file);

  void set_settings(SubtaskId subtask, Settings settings);
  void set_required(SubtaskId subtask, std::vector<FileId> files);
  void set_checkpoint(SubtaskId subtask, std::string path) { task_.subtasks[subtask].checkpoint = std::move(path); }

  /// Also retires its retainer. Returns the junctions that were after it.
  std::vector<SubtaskId> retire_placeholder(SubtaskId placeholder);
  void retire_if_unused(SubtaskId junction);
  /// Those that have lost their last follower, and not gained another.
  void retire_unused_junctions();
  void retire_all();

  /// Frees the ids of the stand-ins that `retire_all` has retired, and of the commands that it has retired from rounds
  /// before this one, but for so many of the latest.
  Forgotten forget(Round settled, std::size_t commands_spared);

  /// A placeholder's values serve only while it is being connected.
  void clear_values(SubtaskId placeholder) { task_.subtasks[placeholder].values.clear(); }
  bool is_read(FileId file) const { return readers_[file] > 0; }
  /// Sorted: the files that are new, or have gained their first reader or lost their last.
  std::vector<FileId> take_touched();
  void touch(FileId file) { touched_.push_back(file); }

  // These count toward the limits.
  void count_text(std::string_view text);
  void count_links(std::size_t more);

 private:
  void retire(SubtaskId subtask);

  Task& task_;
  Growth* growth_;
  Table<FileId, std::uint32_t> readers_;
  Table<FileId, bool> is_result_;
  Table<SubtaskId, std::uint32_t> followers_;
  std::unordered_map<SubtaskId, std::vector<SubtaskId>> after_placeholder_;  // Some may have been unlinked since.
  std::vector<SubtaskId> unused_junctions_;
  std::vector<FileId> touched_;
  StringMap<SubtaskId> retired_commands_;
  StringMap<FileId> retired_files_;
  std::vector<SubtaskId> stand_ins_;      // Those that were added since all was retired...
  std::vector<SubtaskId> old_stand_ins_;  // ...and before.
  std::set<std::pair<Round, SubtaskId>> retired_from_rounds_;
  std::vector<SubtaskId> free_subtasks_;
  std::vector<FileId> free_files_;
  std::set<FileId> kept_;
  std::vector<SubtaskId> commands_;  // Those that were added since all was retired.
  std::size_t text_bytes_ = 0;
  std::size_t links_ = 0;
};

}  // namespace artel::task_file

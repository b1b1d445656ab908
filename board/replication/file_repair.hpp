#pragma once

#include "board/replication/siblings.hpp"
#include "board/task_table.hpp"

namespace artel {

/// Gets from the siblings the files that a commit lacked, and the graphs that have gone bad.
class FileRepair {
 public:
  FileRepair(BoardContext& context, TaskTable& tasks, const Siblings& siblings)
      : context_(context), tasks_(tasks), siblings_(siblings) {}

  /// True if the siblings are asked for what the commit lacked. It is then made again.
  bool fetch_lacking(TaskState& state, const Committed& committed);
  void on_lost(const FileLost& lost);
  void copy_files_of_batches(TaskState& state);
  void replace_graph_if_lost(TaskState& state);
  void on_copied(const FileCopied& copied);

 private:
  BoardContext& context_;
  TaskTable& tasks_;
  const Siblings& siblings_;
  FileCopies file_copies_{context_.effects};
};

}  // namespace artel

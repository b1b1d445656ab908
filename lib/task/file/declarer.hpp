#pragma once

#include "lib/task/file/unroller.hpp"

namespace artel::task_file {

/// Unrolls the loops, and gives each subtask its outputs.
class Declarer {
 public:
  Declarer(const Sources& sources, UnorderedTask& unordered)
      : sources_(sources), unordered_(unordered), unroller_(sources, unordered, open_loops_) {}

  /// All that can be known before any directory is made. Returns the subtasks.
  std::vector<SubtaskId> declare_rules();
  /// Takes in the pieces that lie in a listed directory, and goes on with each loop that this lets go on.
  void list(FileId directory, std::span<const Piece> pieces, const std::function<void(const Batch&)>& on_batch);

 private:
  SubtaskId declare(RuleId rule, const Row& row, std::optional<LoopId> loop, Batch* batch);
  void declare_output(const Expansion& expansion, SubtaskId subtask, Batch* batch);
  void declare_pieces(FileId directory, std::span<const Piece> pieces);
  std::shared_ptr<Batch> expand_loop(LoopId id, const Batch* source);

  const Sources& sources_;
  UnorderedTask& unordered_;
  OpenLoops open_loops_;
  Unroller unroller_;
};

}  // namespace artel::task_file

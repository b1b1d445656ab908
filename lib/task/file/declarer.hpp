#pragma once

#include "lib/task/file/unroller.hpp"

namespace artel::task_file {

/// Unrolls the loops, and gives each subtask its outputs.
class Declarer {
 public:
  Declarer(const Sources& sources, UnorderedTask& unordered)
      : sources_(sources), unordered_(unordered), unroller_(sources, unordered, open_loops_) {}

  /// All that can be known of one stage before any directory is made, but for the rounds of its loop. Returns the
  /// subtasks. In a task that is being posted, all rules are in the first.
  std::vector<SubtaskId> declare_rules(std::uint32_t stage = 0);

  /// Of the latest stage's loop. None past its cap.
  std::optional<Round> next_round() const;
  void declare_next_round(std::vector<SubtaskId>& subtasks);

  SubtaskId declare_settled(const SettledSubtask& subtask);

  /// Takes in the pieces that lie in a listed directory, and goes on with each loop that this lets go on.
  void list(FileId directory, std::span<const Piece> pieces, const std::function<void(const Batch&)>& on_batch);

 private:
  std::optional<Round> unroll(RuleId rule, Round round, std::vector<SubtaskId>& subtasks);
  SubtaskId declare(RuleId rule, Round round, const Row& row, std::optional<LoopId> loop, Batch* batch);
  void declare_output(const Expansion& expansion, bool is_optional, SubtaskId subtask, Batch* batch);
  void declare_checkpoint(const Expansion& expansion, SubtaskId subtask);
  void find_stop(SubtaskId id, const Scope& scope);
  void declare_pieces(FileId directory, std::span<const Piece> pieces);
  std::shared_ptr<Batch> expand_loop(LoopId id, const Batch* source);

  const Sources& sources_;
  UnorderedTask& unordered_;
  OpenLoops open_loops_;
  Unroller unroller_;
  std::vector<std::pair<RuleId, std::optional<Round>>> next_rounds_;
};

}  // namespace artel::task_file

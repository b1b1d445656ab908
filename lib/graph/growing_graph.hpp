#pragma once

#include "lib/graph/graph.hpp"
#include "lib/task/file/expander.hpp"

namespace artel {

/// A loop is expanded ahead by so many subtasks at a time, or by one round. More saves plans and hand-overs, and takes
/// memory.
inline constexpr std::size_t subtasks_per_window = 256;

/// The graph of a task that has a recipe. Ids never change, and a step costs what it adds; but they tell of the order
/// in which directories were listed, so members know a command by its key.
class GrowingGraph {
 public:
  explicit GrowingGraph(const Task& posted);

  const Graph& graph() const { return graph_; }
  /// What makes the task wrong or too large. The graph is as it was before that, and takes in no more.
  const std::optional<std::string>& flaw() const { return flaw_; }

  /// The pieces must outlive this object.
  Growth list(FileId directory, std::span<const Piece> pieces);
  /// Retires all that any directory gave rise to. It takes time in proportion to the whole graph.
  Growth forget_listings();

  const LoopState& loops() const { return loops_; }
  bool has_open_loop() const { return loops_.last_rounds.size() < graph_.task().loops.size(); }

  /// The same, and expands the task's loops as they now stand.
  Growth restart(LoopState loops);

  bool can_add_rounds() const {
    return is_expanded_ && has_open_loop() && !flaw_ && !obstacle_ && !expander_.is_at_cap();
  }
  Growth add_rounds(std::size_t subtasks);

  /// What makes the next round wrong. It matters only if that is reached.
  const std::optional<std::string>& obstacle() const { return obstacle_; }

  /// Call it once the growth of a restart has been followed. So many settled commands keep their ids and names.
  Forgotten forget(std::size_t commands_spared);

  /// Those of the open loop that are expanded.
  std::span<const OpenRound> rounds() const;
  std::size_t subtasks_after(Round round) const;
  const std::map<Round, Stop>& stops() const;

  /// By this round of the open loop or a later one, or by what follows that loop. With no round, however late.
  bool may_be_read(std::string_view path, std::optional<std::int64_t> from) const {
    return expander_.may_be_read(path, from);
  }

 private:
  bool try_to_add_rounds(std::size_t subtasks);
  void expand_afresh();
  Growth finish_step();

  Graph graph_;
  task_file::Expander expander_{graph_.task_};
  std::vector<std::pair<FileId, std::span<const Piece>>> listings_;
  std::optional<std::string> flaw_;
  LoopState loops_;
  std::optional<std::string> obstacle_;
  bool is_expanded_ = false;
};

/// What a task with loops begins as. As posted, it has only placeholders for its rounds.
Graph with_first_rounds(const Task& posted);

}  // namespace artel

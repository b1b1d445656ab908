#pragma once

#include <map>
#include <optional>
#include <set>

#include "agent/openings.hpp"

namespace artel {

/// Moves the node's cores to the task with the best right to them, as its runs end. It keeps those that come free, has
/// the task's board confirm that they are still due, and then takes them from their seats. A wide subtask gets its
/// cores in the same way, though no seat may hold them.
class Reallocation {
 public:
  Reallocation(Node& node, Engagements& engagements, Openings& openings)
      : node_(node), engagements_(engagements), openings_(openings) {}

  void on_answer(const Address& board, const CoreTransfer& answer);
  /// Call it before the seats can start anything.
  void advance();
  /// For the boards.
  const std::optional<CoreTransfer>& transfer() const { return transfer_; }

 private:
  /// What a task is due on this node.
  struct Due {
    TaskId task{};
    std::uint32_t home = 0;
    std::optional<TaskId> from;
    std::uint32_t cores = 0;
    std::uint32_t step = 1;
    std::vector<TaskId> donors;  // The first to give comes first.
    std::set<SeatId> yielding;   // Their seats.
  };

  std::optional<Due> first_due() const;
  Due due_to(const Notice& notice, std::uint32_t step, std::uint32_t most) const;
  bool is_protected(const Engagement& holder, const Entitlement& taker) const;
  std::uint32_t cores_to_preempt() const;
  void ask();
  void follow_grant();
  void hand_over(std::uint32_t cores);
  void reserve();
  void give_up();

  Node& node_;
  Engagements& engagements_;
  Openings& openings_;
  std::optional<Due> due_;
  TimePoint due_since_;
  std::tuple<std::uint64_t, std::uint64_t, std::uint32_t> seen_;  // The news, the beat and the unseated cores.
  std::optional<CoreTransfer> transfer_;
  std::uint64_t transfers_ = 0;
  std::optional<std::uint32_t> granted_;
  std::uint64_t holds_until_beat_ = 0;
  std::map<TaskId, std::uint64_t> refused_at_beat_;
  std::map<TaskId, std::uint64_t> given_at_beat_;
};

}  // namespace artel

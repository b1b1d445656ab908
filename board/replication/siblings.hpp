#pragma once

#include "board/context.hpp"
#include "board/replication/sibling.hpp"

namespace artel {

/// The pool's other boards. This one is among them, until it has heard its own answer.
class Siblings {
 public:
  explicit Siblings(BoardContext& context) : context_(context) { follow_the_pool(); }

  /// Call it when the pool's boards have changed.
  void follow_the_pool();

  auto begin() { return siblings_.begin(); }
  auto end() { return siblings_.end(); }
  Sibling* find(const Address& address);
  void erase(const Address& address) { siblings_.erase(address); }
  void pull_changes(bool has_news);

  bool empty() const { return siblings_.empty(); }
  /// Nobody is invited to such a task.
  bool may_know_better(TaskId task) const;
  /// Whether each has just shown that it does not have the task.
  bool all_lack(TaskId task) const;
  /// Whether no board answers from that place in the pool's order up to ours.
  bool are_silent_from(std::uint32_t place) const;
  /// `first`, and then the others that answer.
  std::vector<Address> sources(const std::optional<Address>& first) const;

 private:
  BoardContext& context_;
  std::map<Address, Sibling> siblings_;
};

}  // namespace artel

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "agent/engagements.hpp"

namespace artel {

/// The tasks that the boards have told an agent of, and its choice among them.
class Openings {
 public:
  Openings(Node& node, const Engagements& engagements) : node_(node), engagements_(engagements) {}

  void on_notices(const Address& board, Notices message);
  void on_silent(const Address& board);
  void on_ended(TaskId task);

  /// In the order of `goes_first`, with those of the tasks in which the agent has a seat.
  std::vector<const Notice*> in_order() const;
  /// Null if there is none.
  const Notice* find(TaskId task) const;
  /// The first that the agent could apply for with what it has to spare, or should wait for while it is being founded.
  const Notice* best() const;
  /// It is forgotten until its board tells of it again.
  Notice take(const Notice& notice);

 private:
  bool is_from_its_speaker(const Address& board, const Notice& notice) const;
  bool could_serve(const Notice& notice) const;

  Node& node_;
  const Engagements& engagements_;
  std::map<Address, std::vector<Notice>> by_board_;
  std::map<TaskId, std::uint64_t> founding_since_beat_;
};

}  // namespace artel

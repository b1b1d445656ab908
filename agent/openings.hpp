#pragma once

#include <map>
#include <optional>
#include <vector>

#include "agent/engagements.hpp"

namespace artel {

/// The tasks that the boards have told an agent of, and its choice among them.
class Openings {
 public:
  Openings(const Node& node, const Engagements& engagements) : node_(node), engagements_(engagements) {}

  void on_notices(const Address& board, std::vector<Notice> notices) { by_board_[board] = std::move(notices); }
  void on_silent(const Address& board) { by_board_.erase(board); }
  void on_ended(TaskId task);

  /// The most appealing that the agent could be of use to. It is forgotten until its board tells of it again.
  std::optional<Notice> take_best();

 private:
  bool could_serve(const Demand& vacancy) const;

  const Node& node_;
  const Engagements& engagements_;
  std::map<Address, std::vector<Notice>> by_board_;
};

}  // namespace artel

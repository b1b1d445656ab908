#pragma once

#include "agent/engagements.hpp"
#include "agent/roles/roles.hpp"

namespace artel {

/// Tells the boards of an agent and its seats: at once of a change that matters to them, and otherwise now and then.
class Reports {
 public:
  Reports(Node& node, const Engagements& engagements, const HostedRoles& roles);

  /// The next `advance` reports even if nothing has changed.
  void make_due() { is_due_ = true; }
  void on_beat();
  /// How many pass with no report, if the agent stays idle.
  std::uint32_t beats_before_next() const;
  /// `mode` is the agent's own. Its seats may be further on.
  void advance(Mode mode, const std::optional<CoreTransfer>& transfer);
  /// Repeats the last report.
  void send_to(const Address& board);

 private:
  Node& node_;
  const Engagements& engagements_;
  const HostedRoles& roles_;
  Presence last_;
  Mode last_mode_ = Mode::init;  // Before any role had its say.
  bool is_due_ = true;
};

}  // namespace artel

#pragma once

#include <optional>

#include "agent/community/node.hpp"

namespace artel {

/// Something that an agent does beside running subtasks. Like the agent it does no I/O: it is made with the Node, reads
/// the time there, and emits its effects there.
class HostedRole {
 public:
  HostedRole() = default;
  HostedRole(const HostedRole&) = delete;
  HostedRole& operator=(const HostedRole&) = delete;
  virtual ~HostedRole() = default;

  /// Every event, from whomever, before the agent sees it. True if it was for this role alone.
  virtual bool take(AgentEvent& /*event*/) { return false; }
  virtual void on_beat() {}
  /// After every event: does whatever is due.
  virtual void advance() {}
  virtual std::optional<TimePoint> next_wake() const { return std::nullopt; }
  /// Adds to what the boards are told of the agent.
  virtual void describe(AgentInfo& /*agent*/) const {}
  /// While it is, the agent keeps its connections to other agents.
  virtual bool is_busy() const { return false; }
};

}  // namespace artel

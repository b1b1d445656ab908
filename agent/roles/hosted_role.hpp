#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "agent/node/node.hpp"

namespace artel {

/// Something that an agent does beside running subtasks. Like the agent it does no I/O: it is made with the Node, reads
/// the time there, and emits its effects there.
class HostedRole {
 public:
  HostedRole() = default;
  HostedRole(const HostedRole&) = delete;
  HostedRole& operator=(const HostedRole&) = delete;
  virtual ~HostedRole() = default;

  /// Every event but a volunteer's message, before the agent sees it. True if it was for this role alone.
  virtual bool take(AgentEvent& /*event*/) { return false; }
  virtual void on_beat() {}
  /// After every event: does whatever is due.
  virtual void advance() {}
  virtual std::optional<TimePoint> next_wake() const { return std::nullopt; }
  /// Adds to what the boards are told of the agent.
  virtual void describe(AgentInfo& /*agent*/) const {}
  /// While it is, the agent keeps its connections to other agents.
  virtual bool is_busy() const { return false; }

  /// False if the role has no dealings with volunteers.
  virtual bool serve_volunteer(Received& /*received*/) { return false; }
  virtual bool allows(const std::string& /*volunteer*/, const Blob& /*blob*/, bool /*is_upload*/) const {
    return false;
  }
  /// Once the seats have acted: takes runs that they asked for out of the effects, and returns those that have ended.
  virtual std::vector<RunEnded> stand_in_for_runs() { return {}; }
  virtual void on_left(TaskId /*task*/) {}
  virtual void on_files_lost(const std::vector<Digest>& /*digests*/) {}
  /// Takes out of the set the files that the role still wants.
  virtual void keep_wanted(std::unordered_set<Digest>& /*expendable*/) const {}
};

}  // namespace artel

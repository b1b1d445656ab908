#pragma once

#include <cstdint>
#include <string>

namespace artel {

/// Drawn at random by whoever posts the task.
enum class TaskId : std::uint64_t {};
/// Drawn at random by the agent that takes the seat. Zero is nobody.
enum class SeatId : std::uint64_t {};

// Positions in a task's tables.
enum class RuleId : std::uint32_t {};
enum class SubtaskId : std::uint32_t {};
enum class FileId : std::uint32_t {};

/// What journals call a subtask. It stays the same as a graph grows, while positions shift.
enum class SubtaskKey : std::uint64_t {};

/// `host:port` of a node that listens, or the host's own name for a connection that somebody opened to us.
using Address = std::string;

/// Sixteen hex digits, as users see it.
std::string to_string(TaskId id);

}  // namespace artel

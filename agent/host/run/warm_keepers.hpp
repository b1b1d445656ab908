#pragma once

#include <sys/types.h>

#include <deque>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "agent/node/effects.hpp"

namespace artel {

/// Knows which keepers have a warm process, for what, and which of them must make room.
class WarmKeepers {
 public:
  /// Of the agent.
  explicit WarmKeepers(Resources offered) : offered_(std::move(offered)) {}

  /// An idle one that can have the run: that of the step before, or else the longest idle.
  std::optional<pid_t> find(const StartRun& start, const std::string& devices) const;
  void on_started(pid_t keeper, const StartRun& start, const std::string& devices);
  enum class Fate : std::uint8_t { cold, warm, to_end };
  Fate on_ended(pid_t keeper, bool has_succeeded);
  void forget(pid_t keeper);

  // These return idle keepers that are to end, and forget them.
  /// Those that hold these GPUs, or memory that the runs may need, or are too many.
  std::vector<pid_t> make_room(const std::string& devices, std::uint64_t memory_of_runs);
  /// Busy ones follow when their runs end.
  std::vector<pid_t> dismiss(const EndWarmProcesses& whose);

 private:
  struct Use {
    pid_t keeper = 0;
    TaskId task{};
    RuleId rule{};
    std::string devices;
    std::uint64_t memory = 0;
    std::deque<SubtaskKey> last_steps;  // Of the strips that it has run.
    bool is_busy = false;
    bool is_dismissed = false;
  };

  Resources offered_;
  std::list<Use> uses_;  // The longest idle first.
};

}  // namespace artel

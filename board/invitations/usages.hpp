#pragma once

#include <map>
#include <string>

#include "lib/plan/fair_share.hpp"
#include "lib/wire/user_messages.hpp"

namespace artel {

/// What each user holds of the pool, and has held lately. It is not stored: a board that restarts begins afresh.
class Usages {
 public:
  /// What one open task adds.
  struct Part {
    std::string user;
    std::int32_t priority = 0;
    std::uint32_t held = 0;
    std::uint32_t needed = 0;
    bool lacks_cores = false;
  };

  void add(const Part& part, TimePoint now);
  void remove(const Part& part);
  void on_beat(Duration heartbeat, std::uint64_t pool_cores);

  Usage of(const std::string& user, TimePoint now) const;
  std::vector<RecentUse> recent_use() const;
  /// The pool is busy while several tasks run, and need over a third of it between them. Each user then has an equal
  /// part, which its tasks of one priority share. Zero otherwise.
  double share_of(const std::string& user, std::int32_t priority) const;

 private:
  struct Record {
    std::uint32_t cores = 0;
    double recent = 0;
    std::uint32_t tasks = 0;
    std::uint32_t lacking = 0;                      // Of those.
    std::map<std::int32_t, std::uint32_t> running;  // Of those, by priority.
    TimePoint active_since;
  };

  std::map<std::string, Record> records_;
  std::uint64_t needed_ = 0;  // By the running tasks.
  double cores_per_user_ = 0;
};

}  // namespace artel

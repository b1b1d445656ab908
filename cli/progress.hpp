#pragma once

#include <string>

#include "lib/client/follower.hpp"

namespace artel::cli {

/// ASCII, and narrower than `width`, so that it never wraps.
std::string progress_bar(const Status& status, std::size_t width);

/// On a terminal, a bar that is erased with this object. Otherwise, a plain line now and then.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  /// Cheap to call often.
  void update(const Follower& follower);

 private:
  TimePoint due_;
  std::size_t reported_done_ = 0;
};

}  // namespace artel::cli

#pragma once

#include <string>
#include <vector>

#include "lib/client/timeline_follower.hpp"

namespace artel::cli {

struct Screen {
  std::size_t columns = 0;
  std::size_t rows = 0;
  bool has_colours = false;

  bool operator==(const Screen&) const = default;
};

/// A task's figures, a lane for each agent and its latest turning points, in lines that fit the screen. A remark takes
/// the place of the legend.
std::vector<std::string> draw_task(const TimelineFollower& follower, const Status& status, const Screen& screen,
                                   const std::string& remark);

/// `   1.2s  lost ann: ...`, on one line.
std::string mark_line(const TaskEvent& mark);

}  // namespace artel::cli

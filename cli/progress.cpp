#include "cli/progress.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"

namespace artel::cli {
namespace {

constexpr Duration redraw_interval = 100ms;
constexpr Duration plain_line_interval = 5s;
/// On a graph so large that counting takes a while, rest this many times as long.
constexpr int rest_per_work = 20;
constexpr std::size_t bar_cells_max = 30;

}  // namespace

std::string progress_bar(const Status& status, std::size_t width) {
  const Progress& progress = status.progress;
  const std::size_t cells = std::min(width / 4, bar_cells_max);
  const std::size_t finished = std::min(progress.done + progress.failed + progress.skipped, progress.total);
  const std::size_t filled = cells * finished / std::max<std::size_t>(progress.total, 1);
  std::string line =
      fmt::format("[{}{}] {}", std::string(filled, '#'), std::string(cells - filled, '-'), describe_progress(status));
  while (!line.empty() && line.size() >= width)
    line.resize(line.find(',') == std::string::npos ? width - 1 : line.rfind(','));
  return line;
}

ProgressDisplay::ProgressDisplay() : due_(Loop::now() + (terminal_width() ? Duration{} : plain_line_interval)) {}

ProgressDisplay::~ProgressDisplay() {
  if (terminal_width()) show_transient("");
}

void ProgressDisplay::update(const Follower& follower) {
  const TimePoint began = Loop::now();
  if (began < due_) return;
  const Status status = follower.status();
  const Duration rest = rest_per_work * (Loop::now() - began);
  const auto width = terminal_width();
  due_ = began + std::max(rest, width ? redraw_interval : plain_line_interval);
  if (width) {
    show_transient(progress_bar(status, *width));
  } else if (std::exchange(reported_done_, status.progress.done) != status.progress.done) {
    note(fmt::format("{:>7}  {}", format_duration(status.summary.elapsed), describe_progress(status)));
  }
}

}  // namespace artel::cli

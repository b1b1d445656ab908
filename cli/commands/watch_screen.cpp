#include "cli/commands/watch_screen.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/deadline.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

/// The parameters of an SGR sequence.
namespace ink {
constexpr std::string_view plain;
constexpr std::string_view bold = "1";
constexpr std::string_view faint = "2";
constexpr std::string_view bad = "31";
constexpr std::string_view good = "32";
constexpr std::string_view reshuffle = "33";
constexpr std::array<std::string_view, 6> agents{"34", "32", "35", "36", "94", "95"};
}  // namespace ink

constexpr std::size_t name_columns_max = 20;
constexpr std::size_t doing_columns_max = 24;
constexpr std::size_t legend_columns = 58;
constexpr std::size_t marks_shown_min = 4;
constexpr std::size_t marks_shown_max = 14;

std::string repeated(std::string_view glyph, std::size_t count) {
  std::string text;
  while (count-- > 0) text += glyph;
  return text;
}

/// Takes text until the screen's edge.
class ScreenLine {
 public:
  explicit ScreenLine(const Screen& screen) : room_(screen.columns), has_colours_(screen.has_colours) {}

  ScreenLine& add(std::string_view text, std::string_view colour = ink::plain) {
    const std::string part = cut_to(text, room_);
    room_ -= characters_in(part);
    if (has_colours_ && std::exchange(colour_, colour) != colour) text_ += fmt::format("\033[0;{}m", colour);
    text_ += part;
    return *this;
  }
  std::string finish() { return add("").text_; }

 private:
  std::string text_;
  std::size_t room_;
  bool has_colours_;
  std::string_view colour_;
};

std::string_view ink_of_event(std::string_view event) {
  if (event == "lost" || event == "failed" || event == "retrying" || event == "doubted" || event == "faulty" ||
      event == "rejected")
    return ink::bad;
  if (event == "reshuffled" || event == "cancelled") return ink::reshuffle;
  return event == "done" ? ink::good : ink::plain;
}

/// What a lane did in one column's time, in seconds.
struct Cell {
  double useful = 0;
  double wasted = 0;
  double fetching = 0;
  double held = 0;
  bool was_lost = false;
};

struct LanePicture {
  std::vector<Cell> cells;
  Timeline::Step standing{.liveness = Liveness::left};
  std::vector<SubtaskKey> running;
  std::size_t done = 0;
};

class TaskPicture {
 public:
  TaskPicture(const TimelineFollower& follower, const Status& status, const Screen& screen)
      : timeline_(follower.timeline()),
        graph_(follower.follower().view().graph()),
        status_(status),
        screen_(screen),
        has_ended_(has_ended(status.summary.state)),
        now_(std::max(status.summary.elapsed, follower.follower().view().latest_time())) {
    for (const Timeline::Lane& lane : timeline_.lanes())
      name_columns_ = std::max(name_columns_, characters_in(printable(lane.agent)));
    name_columns_ = std::min({name_columns_, name_columns_max, screen.columns / 4});
    const std::size_t doing_columns = std::min(doing_columns_max, screen.columns / 5);
    cells_ = std::max<std::size_t>(screen.columns - std::min(screen.columns, name_columns_ + doing_columns + 3), 1);
    span_ = std::max({now_, std::min(status.progress.forecast.value_or(now_), 4 * now_), Duration(1ms)});
  }

  std::vector<std::string> draw(const std::string& remark) {
    draw_figures();
    const std::vector<LanePicture> lanes = picture_lanes();
    constexpr std::size_t rows_around_lanes = 4;
    const std::size_t free_rows = screen_.rows - std::min(screen_.rows, lines_.size() + rows_around_lanes);
    if (!lanes.empty()) {
      draw_reshuffles();
      draw_lanes(lanes, std::max<std::size_t>(free_rows - std::min(free_rows / 3, marks_shown_min), 1));
      draw_axis();
    }
    if (!remark.empty()) {
      put(line().add(remark, ink::reshuffle));
    } else if (!lanes.empty()) {
      draw_legend();
    }
    lines_.emplace_back();
    draw_marks(std::min(screen_.rows - std::min(screen_.rows, lines_.size()), marks_shown_max));
    lines_.resize(std::min(lines_.size(), screen_.rows));
    return std::move(lines_);
  }

 private:
  ScreenLine line() const { return ScreenLine(screen_); }
  ScreenLine indented() const { return line().add(std::string(name_columns_ + 1, ' ')); }
  void put(ScreenLine done) { lines_.push_back(done.finish()); }
  double cell_seconds() const { return to_seconds(span_) / static_cast<double>(cells_); }
  std::size_t cell_at(Duration time) const {
    return std::min(static_cast<std::size_t>(std::max(to_seconds(time), 0.0) / cell_seconds()), cells_ - 1);
  }

  void draw_figures() {
    const Progress& progress = status_.progress;
    const std::string_view state = to_string(status_.summary.state);
    ScreenLine title = line();
    title.add(printable(status_.summary.name), ink::bold).add("  ").add(state, ink_of_event(state));
    title.add(" " + std::string(has_ended_ ? "after " : "for ") + format_duration(status_.summary.elapsed));
    put(title.add("  " + to_string(status_.summary.task), ink::faint));

    const std::size_t bar = std::min<std::size_t>(screen_.columns / 3, 40);
    const std::size_t filled = bar * progress.done / std::max<std::size_t>(progress.total, 1);
    ScreenLine counts = line();
    counts.add(repeated("━", filled), ink::good).add(repeated("─", bar - filled), ink::faint);
    counts.add(fmt::format(" {} of {} done", progress.done, progress.total));
    for (const auto& [count, word] : {std::pair(progress.running, "running"),
                                      {progress.reused, "reused"},
                                      {progress.failed, "failed"},
                                      {progress.skipped, "skipped"}}) {
      if (count > 0) counts.add(", ").add(fmt::format("{} {}", count, word), ink_of_event(word));
    }
    put(counts);

    std::string facts = counted(progress.reshuffles, "reshuffle");
    if (const LoopProgress* loop = progress.open_loop()) facts = describe(*loop, has_ended_) + " · " + facts;
    if (progress.useful_load) facts += fmt::format(" · useful load {:.0f}%", 100 * *progress.useful_load);
    if (progress.forecast && !has_ended_) facts += " · forecast " + format_duration(*progress.forecast);
    if (progress.deadline) facts += " · deadline " + format_duration(*progress.deadline);
    if (const auto outlook = outlook_of(status_); !outlook.empty() && outlook != "unknown")
      facts += fmt::format(", {}", outlook);
    put(line().add(facts));
    if (!has_ended_ && !status_.reason.empty()) put(line().add("waiting: " + status_.reason, ink::reshuffle));
    lines_.emplace_back();
  }

  void spread(LanePicture& lane, Duration start, Duration end, double Cell::* measure, double weight = 1) const {
    for (std::size_t cell = cell_at(start); cell <= cell_at(end); ++cell) {
      const double from = std::max(to_seconds(start), static_cast<double>(cell) * cell_seconds());
      const double to = std::min(to_seconds(end), static_cast<double>(cell + 1) * cell_seconds());
      lane.cells[cell].*measure += weight * std::max(to - from, 0.0);
    }
  }

  std::vector<LanePicture> picture_lanes() const {
    std::vector<LanePicture> lanes(timeline_.lanes().size(), {std::vector<Cell>(cells_)});
    const auto hold_until = [this](LanePicture& lane, Duration end) {
      if (lane.standing.liveness == Liveness::alive) spread(lane, lane.standing.time, end, &Cell::held);
    };
    for (const Timeline::Step& step : timeline_.steps()) {
      hold_until(lanes[step.lane], step.time);
      lanes[step.lane].standing = step;
      lanes[step.lane].cells[cell_at(step.time)].was_lost |= step.liveness == Liveness::lost;
    }
    for (LanePicture& lane : lanes) hold_until(lane, now_);
    for (const Timeline::Run& run : timeline_.runs()) {
      LanePicture& lane = lanes[run.lane];
      spread(lane, run.start, run.end.value_or(now_), run.is_wasted() ? &Cell::wasted : &Cell::useful,
             1.0 / timeline_.lanes()[run.lane].rows);
      if (!run.end) lane.running.push_back(run.subtask);
      if (run.outcome == Timeline::Outcome::done) ++lane.done;
    }
    for (const Timeline::Transfer& transfer : timeline_.transfers()) {
      spread(lanes[transfer.lane], transfer.start, transfer.end, &Cell::fetching);
    }
    return lanes;
  }

  void draw_cell(ScreenLine& out, const Cell& cell, std::string_view colour) const {
    // The tallest leaves a gap to the lane above.
    constexpr std::array<std::string_view, 7> heights{"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const double height = std::ceil(cell.useful / cell_seconds() * heights.size());
    if (cell.was_lost) {
      out.add("✕", ink::bad);
    } else if (cell.wasted > cell.useful) {
      out.add("░", ink::bad);
    } else if (cell.fetching > cell.useful) {
      out.add("~", colour);
    } else if (height > 0) {
      out.add(heights.at(std::min(static_cast<std::size_t>(height), heights.size()) - 1), colour);
    } else {
      out.add(cell.held > 0 ? "·" : " ", ink::faint);
    }
  }

  std::string doing_of(const LanePicture& lane) const {
    if (lane.standing.liveness == Liveness::lost) return "lost";
    if (has_ended_) return fmt::format("{} done", lane.done);
    if (lane.standing.liveness == Liveness::left) return "left";
    const auto first = lane.running.empty() ? std::nullopt : graph_.find(lane.running.front());
    if (!first) return "idle";
    return lane.running.size() == 1 ? printable(name_of(graph_.task(), *first))
                                    : fmt::format("{} running", lane.running.size());
  }

  /// Where not all fit, members come before those who have gone, and the latest gone first.
  void draw_lanes(const std::vector<LanePicture>& lanes, std::size_t rows) {
    std::vector<std::size_t> shown(lanes.size());
    std::iota(shown.begin(), shown.end(), 0);
    std::ranges::stable_sort(shown, std::greater{}, [&lanes](std::size_t lane) {
      return lanes[lane].standing.liveness == Liveness::alive ? Duration::max() : lanes[lane].standing.time;
    });
    if (shown.size() > rows) shown.resize(rows - 1);
    std::ranges::sort(shown);
    for (const std::size_t number : shown) {
      const std::string_view colour = ink::agents.at(number % ink::agents.size());
      const std::string name = cut_to(printable(timeline_.lanes()[number].agent), name_columns_);
      ScreenLine out = line();
      out.add(fmt::format("{:<{}} ", name, name_columns_), colour);
      for (const Cell& cell : lanes[number].cells) draw_cell(out, cell, colour);
      const bool is_lost = lanes[number].standing.liveness == Liveness::lost;
      put(out.add("  " + doing_of(lanes[number]), is_lost ? ink::bad : ink::plain));
    }
    if (shown.size() < lanes.size())
      put(line().add("and " + counted(lanes.size() - shown.size(), "more agent"), ink::faint));
  }

  void draw_reshuffles() {
    std::vector<bool> marked(cells_);
    for (const TaskEvent& mark : timeline_.marks()) {
      if (mark.event == "reshuffled") marked[cell_at(mark.time)] = true;
    }
    ScreenLine out = indented();
    for (const bool is_marked : marked) out.add(is_marked ? "▼" : " ", ink::reshuffle);
    put(out);
  }

  void draw_axis() {
    const std::string end = format_duration(span_);
    const std::size_t gap = cells_ - std::min(cells_, end.size() + 3);
    put(indented().add(fmt::format("0 {} {}", repeated("─", gap), end), ink::faint));
  }

  void draw_legend() {
    if (screen_.columns < name_columns_ + legend_columns) return;
    ScreenLine out = indented();
    out.add("▇", ink::agents[0]).add(" work  ", ink::faint).add("░", ink::bad).add(" wasted  ", ink::faint);
    out.add("~", ink::agents[0]).add(" transfer  · idle  ", ink::faint).add("✕", ink::bad).add(" lost  ", ink::faint);
    put(out.add("▼", ink::reshuffle).add(" reshuffle", ink::faint));
  }

  /// Where not all fit, the comings and goings give way first.
  void draw_marks(std::size_t rows) {
    std::vector<const TaskEvent*> marks;
    for (const TaskEvent& mark : timeline_.marks()) marks.push_back(&mark);
    if (marks.size() > rows) {
      std::erase_if(marks, [](const TaskEvent* mark) { return mark->event == "joined" || mark->event == "left"; });
    }
    for (const TaskEvent* mark : std::span(marks).last(std::min(marks.size(), rows))) {
      put(line().add(mark_line(*mark), ink_of_event(mark->event)));
    }
  }

  const Timeline& timeline_;
  const Graph& graph_;
  const Status& status_;
  const Screen& screen_;
  bool has_ended_;
  Duration now_;
  Duration span_{};
  std::size_t name_columns_ = 0;
  std::size_t cells_ = 1;
  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> draw_task(const TimelineFollower& follower, const Status& status, const Screen& screen,
                                   const std::string& remark) {
  return TaskPicture(follower, status, screen).draw(remark);
}

std::string mark_line(const TaskEvent& mark) {
  std::string text = mark.event;
  const bool is_reshuffle = mark.event == "reshuffled";
  if (!is_reshuffle && !mark.subtask.empty()) text += fmt::format(" {} on", mark.subtask);
  if (!is_reshuffle && !mark.agent.empty()) text += " " + mark.agent;
  if (!mark.reason.empty()) text += (mark.event == "joined" ? " " : ": ") + mark.reason;
  return fmt::format("{:>7}  {}{}", format_duration(mark.time), printable(text),
                     is_reshuffle && !mark.moved.empty() ? "; moved " + describe(mark.moved) : "");
}

}  // namespace artel::cli

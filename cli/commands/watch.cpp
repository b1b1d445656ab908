#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/watch_screen.hpp"
#include "cli/follow.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "lib/base/text.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

constexpr Duration watch_tick = 100ms;
constexpr Duration frame_interval = 250ms;
constexpr Duration agents_interval = 1s;
constexpr Duration progress_line_interval = 5s;
/// On a task so large that a frame takes a while, rest this many times as long.
constexpr int rest_per_frame = 10;

/// None unless stdout is a terminal that can redraw.
std::optional<Screen> screen_of_stdout() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || variable("TERM") == "dumb") return std::nullopt;
  return Screen{size.ws_col > 0 ? size.ws_col : 80U, size.ws_row > 0 ? size.ws_row : 24U, variable("NO_COLOR").empty()};
}

/// A task, and the agents that its forecast counts on.
class Watched {
 public:
  Watched(Connection& connection, const Summary& summary) : connection_(connection), follower_(connection, summary) {
    while (!follower_.follower().is_caught_up()) read();
  }

  void read() {
    follower_.read(Follower::Patience::a_heartbeat);
    if (has_ended() || Loop::now() < agents_due_) return;
    agents_ = list_agents(connection_);
    agents_due_ = Loop::now() + agents_interval;
  }

  const TimelineFollower& follower() const { return follower_; }
  bool has_ended() const { return follower_.follower().ending().has_value(); }
  bool is_cut_off() const { return connection_.boards_in(Connection::Audience::present).empty(); }
  Status status() const { return status_among(follower_.follower(), agents_); }

 private:
  Connection& connection_;
  TimelineFollower follower_;
  std::vector<AgentInfo> agents_;
  TimePoint agents_due_;
};

/// Keeps the terminal's other screen up to date for as long as it lives.
class LiveScreen {
 public:
  LiveScreen(Loop& loop, const Watched& task) : task_(task), tick_(loop, [this] { on_tick(); }) {
    print("\033[?1049h");
    tick_.set_after({});
  }
  LiveScreen(const LiveScreen&) = delete;
  LiveScreen& operator=(const LiveScreen&) = delete;
  ~LiveScreen() {
    constexpr std::string_view back = "\033[?1049l";
    [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, back.data(), back.size());
  }

 private:
  void on_tick() {
    tick_.set_after(watch_tick);
    const TimePoint began = Loop::now();
    const Screen screen = screen_of_stdout().value_or(screen_);
    if (std::exchange(screen_, screen) == screen && began < due_) return;
    const std::string remark = task_.is_cut_off() ? "the board does not answer; trying again" : "";
    const std::vector<std::string> lines = draw_task(task_.follower(), task_.status(), screen, remark);
    // With wrapping off, so that characters which are wider than we think cannot push lines down.
    print(fmt::format("\033[?7l\033[H\033[K{}\033[?7h{}", fmt::join(lines, "\r\n\033[K"),
                      lines.size() < screen.rows ? "\r\n\033[J" : ""));
    due_ = began + std::max(frame_interval, rest_per_frame * (Loop::now() - began));
  }

  const Watched& task_;
  Timer tick_;
  Screen screen_;
  TimePoint due_;
};

/// The last frame stays behind, however it ends.
ExitCode watch_on_screen(Loop& loop, Watched& task, Screen screen) {
  ExitCode code = ExitCode::success;
  if (!task.has_ended()) {
    try {
      const DeferSignals until_the_screen_is_back;
      const LiveScreen live(loop, task);
      while (!task.has_ended()) task.read();
    } catch (const Interrupted&) {
      code = ExitCode::interrupted;
    }
  }
  screen = screen_of_stdout().value_or(screen);
  screen.rows = std::max<std::size_t>(screen.rows - 1, 1);  // For the prompt.
  print(fmt::format("{}\n", fmt::join(draw_task(task.follower(), task.status(), screen, ""), "\n")));
  return code;
}

ExitCode watch_in_lines(Watched& task) {
  const std::vector<TaskEvent>& marks = task.follower().timeline().marks();
  std::string told_progress;
  std::size_t told_marks = 0;
  for (TimePoint due;; task.read()) {
    for (; told_marks < marks.size(); ++told_marks) print_line(mark_line(marks[told_marks]));
    if (task.has_ended()) break;
    if (Loop::now() < due) continue;
    due = Loop::now() + progress_line_interval;
    const Status status = task.status();
    if (const std::string news = fmt::format("{} {}", status.progress.done, status.reason);
        std::exchange(told_progress, news) != news) {
      print_line(fmt::format("{:>7}  {}{}", format_duration(status.summary.elapsed), describe_progress(status),
                             status.reason.empty() ? "" : ": " + status.reason));
    }
  }
  print_line(describe_ending(task.status()));
  return ExitCode::success;
}

void wait_for_a_task(Connection& connection) {
  for (bool is_first = true; list_tasks(connection).empty(); is_first = false) {
    if (is_first) note("this pool has no task yet; waiting for one");
    connection.pause();
  }
}

ExitCode watch(const Arguments& arguments) {
  Client client(arguments);
  Connection& connection = client.connection();
  if (!arguments.has("ID")) wait_for_a_task(connection);
  const Summary summary = find_task(connection, arguments.text("ID").value_or("last"));
  connection.ride_out_outages(true);
  Watched task(connection, summary);
  const std::optional<Screen> screen = screen_of_stdout();
  return screen ? watch_on_screen(connection.loop(), task, *screen) : watch_in_lines(task);
}

}  // namespace

Subcommand watch_command() {
  return {"watch",
          "Show a task's agents, runs and reshuffles in the terminal, until it ends",
          "artel watch last",
          {{"ID", "", "A task's id, the start of one, or `last` (the default)"}},
          watch};
}

}  // namespace artel::cli

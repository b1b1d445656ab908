#include "cli/follow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agent/host/probe/system_files.hpp"
#include "cli/absolute_inputs.hpp"
#include "cli/deadline.hpp"
#include "cli/full_disks.hpp"
#include "cli/output.hpp"
#include "cli/phrases.hpp"
#include "cli/progress.hpp"
#include "cli/queue.hpp"
#include "cli/sale.hpp"
#include "lib/base/text.hpp"
#include "lib/client/requests.hpp"
#include "lib/task/file/words.hpp"

namespace artel::cli {
namespace {

/// After this long with no event, look whether the pool lacks something.
constexpr Duration quiet_time_max = 1s;
/// Agents have this long to show a board that has lost a task that they still work on it.
constexpr Duration repost_patience = 10s;

/// A board that was restored from a copy refuses to know the task, until its members have given it back.
std::vector<TaskEvent> read_through_a_restore(Connection& connection, Follower& follower) {
  const auto is_member = [&](const AgentInfo& agent) { return std::ranges::count(agent.tasks, follower.task()) > 0; };
  for (std::optional<TimePoint> give_up;; connection.pause()) {
    try {
      return follower.read();
    } catch (const Refusal&) {
      if (!give_up || std::ranges::any_of(list_agents(connection), is_member)) give_up = Loop::now() + repost_patience;
      if (Loop::now() > *give_up) throw;
    }
  }
}

/// What the pool lacks for the rest of a task. Empty if nothing.
std::string why_waiting(const Follower& follower, const std::vector<AgentInfo>& agents) {
  if (follower.view().is_open() && follower.view().lineage().needed_count() == 0)
    return "it is open, and has nothing to do; `artel add` gives it more, and `artel close` ends it";
  const std::vector<RuleNeeds> rules = follower.unmet_needs();
  std::string lack = describe_lack(follower.view().task(), rules, follower.sale(), agents);
  if (lack.empty()) lack = describe_lacked_paths(follower.view());
  const std::string full = describe_full_disks(follower, rules, agents);
  return lack.empty() || full.empty() ? lack + full : fmt::format("{}; and {}", lack, full);
}

bool is_warning(const TaskEvent& event) { return event.event == "finished" && !event.reason.empty(); }

/// The line that follows a failure.
std::string way_to_debug(TaskId task, const std::string& subtask, const Arguments& arguments) {
  const bool is_named = arguments.has("--pool") && arguments.required("--pool") != own_variable("ARTEL_POOL");
  return printable(fmt::format("  its folder, with what it wrote: artel debug {} {}{}", to_string(task),
                               task_file::shell_quoted(subtask),
                               is_named ? " --pool " + task_file::shell_quoted(arguments.required("--pool")) : ""));
}

class EventPrinter {
 public:
  EventPrinter(TaskId task, const Arguments& arguments) : task_(task), arguments_(arguments) {}

  void tell(const TaskEvent& event) {
    const std::string text = describe_event(event);
    if (!text.empty()) note(fmt::format("{:>7}  {}", format_duration(event.time), text));
  }

 private:
  std::string describe_event(const TaskEvent& event) {
    const std::string agent = printable(event.agent);
    const std::string reason = printable(event.reason);
    if (event.event == "lost") return fmt::format("lost {}: {}", agent, reason);
    if (event.event == "sold") return "sold " + reason;
    if (event.event == "returned") return agent + " is back";
    if (event.event == "blacklisted") return "blacklisted: " + reason;
    if (event.event == "faulty") return fmt::format("{} is faulty: {}", agent, reason);
    if (event.event == "reshuffled" && !event.moved.empty() && (event.is_for_a_fault || arguments_.has("--verbose")))
      return fmt::format("reshuffled by {}: {}; moved {}", agent, reason, describe(event.moved));
    if (event.event == "stopped" && event.is_for_a_fault && ++outgrown_ <= failures_shown_max)
      return fmt::format("{} starts again: {}", printable(event.subtask), reason);
    if (is_warning(event) && ++warnings_ <= failures_shown_max)
      return fmt::format("warning: in {}, {}", printable(event.subtask), reason);
    if (!event.failure) return {};
    FailedSubtask failed{event.subtask, event.agent, *event.failure};
    if (doubted_.erase(event.subtask) > 0 && event.event == "failed") failed.failure.stderr_tail.clear();
    const bool is_final = event.event == "failed";
    const std::size_t count = ++(is_final ? failures_ : retries_);
    if (count <= failures_shown_max) {
      if (event.event == "doubted") doubted_.insert(event.subtask);
      if (is_final) return describe(failed) + '\n' + way_to_debug(task_, event.subtask, arguments_);
      return (event.event == "doubted" ? "perhaps its agent's fault: " : "retrying: ") + describe(failed);
    }
    if (count > failures_shown_max + 1) return {};
    return fmt::format("more {}; `artel events` lists them all",
                       is_final ? "subtasks failed" : "runs failed, and may be tried again");
  }

  TaskId task_;
  const Arguments& arguments_;
  std::size_t outgrown_ = 0;
  std::size_t failures_ = 0;
  std::size_t retries_ = 0;
  std::size_t warnings_ = 0;
  std::set<std::string> doubted_;  // What they printed has been shown.
};

}  // namespace

void follow(Connection& connection, Follower& follower, const Arguments& arguments, LogReader* logs) {
  connection.ride_out_outages(true);
  EventPrinter printer(follower.task(), arguments);
  ProgressDisplay display;
  TimePoint quiet_since = Loop::now();
  std::string told_lack;
  bool has_told_queue = false;
  while (!follower.ending()) {
    display.update(follower);
    if (Loop::now() - quiet_since >= quiet_time_max) {
      const std::string lack = why_waiting(follower, list_agents(connection));
      if (std::exchange(told_lack, lack) != lack && !lack.empty()) note("waiting: " + lack);
      if (lack.empty() && follower.view().founder() == SeatId{} && !std::exchange(has_told_queue, true)) {
        const QueueReport queue = read_queue(connection, {follower.task()});
        if (!queue.ahead.empty()) note("waiting " + describe_wait(queue));
      }
      quiet_since = Loop::now();
    }
    const std::vector<TaskEvent> events = read_through_a_restore(connection, follower);
    if (logs != nullptr) logs->read(follower.ending().has_value());
    for (const TaskEvent& event : events) {
      printer.tell(event);
      quiet_since = Loop::now();
    }
  }
}

void catch_up_with_warnings(Follower& follower, const Arguments& arguments) {
  EventPrinter printer(follower.task(), arguments);
  while (!follower.is_caught_up()) {
    for (const TaskEvent& event : follower.read()) {
      if (is_warning(event)) printer.tell(event);
    }
  }
}

void note_failures(const Follower& follower, const Arguments& arguments) {
  const std::vector<FailedSubtask> failures = follower.failures();
  const std::size_t shown = std::min(failures.size(), failures_shown_max);
  for (std::size_t i = 0; i < shown; ++i)
    note(describe(failures[i]) + '\n' + way_to_debug(follower.task(), failures[i].subtask, arguments));
  if (shown < failures.size())
    note(fmt::format("{} more failed; `artel events` lists them all", failures.size() - shown));
}

void suggest_retries(Connection& connection, const Follower& follower) {
  if (follower.ending().value().state != TaskStatus::failed) return;
  const View& view = follower.view();
  std::optional<std::vector<AgentInfo>> agents;
  for (const SubtaskId subtask : view.graph().subtasks()) {
    const SignedReceipt standing = view.lineage().standing(subtask);
    if (!view.lineage().has_failed(subtask) || !standing->failure->exit_code) continue;
    const Rule& rule = view.task().rule_of(subtask);
    const auto is_another_try = [&](const FailedRun& run) { return !run.read || run.seat != standing.author; };
    if (rule.retries > 0 || std::ranges::any_of(view.track_records().failed_runs(subtask), is_another_try)) continue;
    if (!agents) agents = agents_open_to(view.task(), follower.sale(), list_agents(connection));
    const auto fits = [&](const AgentInfo& agent) { return satisfies(agent.resources, view.needs(subtask)); };
    if (std::ranges::count_if(*agents, fits) < 2) continue;
    return note(fmt::format("only {} ran {}; if that machine may be the cause, `retries: 1` would try another",
                            printable(view.roster()[standing.author].agent), printable(name_of(view.task(), subtask))));
  }
}

void note_damage(const Follower& follower) {
  if (follower.is_journal_damaged()) note(std::string(damaged_journal_warning));
}

Status status_among(const Follower& follower, const std::vector<AgentInfo>& agents, QueueReport queue) {
  Status status = follower.status();
  if (follower.ending()) return status;
  status.queue = std::move(queue);
  status.reason = why_waiting(follower, agents);
  consider_pool(status, follower.view(), agents_open_to(follower.view().task(), status.sale, agents));
  return status;
}

ExitCode exit_code_of(TaskStatus ending) { return ending == TaskStatus::done ? ExitCode::success : ExitCode::failed; }

}  // namespace artel::cli

#include "dashboard/pool_cache.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/follow.hpp"
#include "lib/client/requests.hpp"
#include "lib/net/crypto.hpp"

namespace artel::cli {
namespace {

constexpr Duration reading_time_max = 300ms;
/// What takes a while, for the board or for us, is asked for less often: after this many times as long.
constexpr int rest_per_work = 5;
constexpr std::size_t watched_max = 64;
constexpr std::size_t watched_subtasks_max = 3 * PoolCache::subtasks_max;
constexpr std::size_t open_tasks_followed_max = 16;
constexpr Duration unused_time_max = 120s;
constexpr Duration rest_max = 5s;

TimePoint stale_after(TimePoint began) {
  const TimePoint now = Loop::now();
  return now + std::clamp(rest_per_work * (now - began), PoolCache::freshness, rest_max);
}

}  // namespace

WatchedTask::WatchedTask(Connection& connection, const Summary& summary)
    : follower_(connection, summary), status_{summary}, edition_(static_cast<std::uint32_t>(random_number())) {}

void WatchedTask::refresh(const std::vector<AgentInfo>& agents) {
  const Follower& follower = follower_.follower();
  const TimePoint began = Loop::now();
  if (follower.ending() || (follower.is_caught_up() && began < stale_at_)) return;
  do {
    follower_.read(Follower::Patience::none);
    if (drawn_.revision() != view().graph().revision()) {
      drawn_ = DrawnGraph(view().graph());
      ++edition_;
      graph_json.reset();
    }
  } while (!follower.is_caught_up() && Loop::now() < began + reading_time_max);
  const TimePoint read = Loop::now();
  status_ = status_among(follower, agents);
  stale_at_ = stale_after(read);
}

PoolCache::PoolCache(Loop& loop, const Pool& pool)
    : connection_(loop, pool,
                  {.on_unanswered = [](bool) { throw ConnectionError("the board does not answer"); }, .on_back = [] {}},
                  pool.own.role == Role::board ? Role::board : Role::user) {}

template <class Value>
const Value& PoolCache::recent(Recent<Value>& kept, Value (*ask)(Connection&)) {
  if (const TimePoint began = Loop::now(); began >= kept.stale_at) kept = {ask(connection_), stale_after(began)};
  return kept.value;
}

const Directory& PoolCache::directory() { return recent(directory_, read_directory); }

const std::vector<Summary>& PoolCache::tasks() {
  return recent(tasks_, +[](Connection& connection) { return list_tasks(connection); });
}

Summary PoolCache::find(const std::string& id) {
  std::vector<Summary> found;
  for (const Summary& task : tasks()) {
    if (id == "last") return task;
    if (to_string(task.task).starts_with(id)) found.push_back(task);
  }
  if (found.size() > 1) throw InputError(fmt::format("'{}' starts several ids; give more of it", id));
  if (!found.empty()) return found.front();
  throw NotFound(id == "last" ? "this pool has no task yet" : fmt::format("no task's id starts with '{}'", id));
}

WatchedTask& PoolCache::task(const std::string& id) {
  auto task = std::ranges::find(watched_, id, [](const WatchedTask& known) { return to_string(known.id()); });
  if (task == watched_.end()) {
    const Summary summary = find(id);
    task = std::ranges::find(watched_, summary.task, &WatchedTask::id);
    if (task == watched_.end()) {
      make_room_for(summary);
      task = watched_.emplace(watched_.begin(), connection_, summary);
    }
  }
  watched_.splice(watched_.begin(), watched_, task);
  task->last_used = Loop::now();
  if (!task->follower().follower().ending()) task->refresh(agents());
  return *task;
}

void PoolCache::make_room_for(const Summary& summary) {
  if (summary.subtasks > subtasks_max) {
    throw InputError(fmt::format("the task has {} subtasks, and the dashboard shows up to {}; use `artel watch {}`",
                                 summary.subtasks, subtasks_max, to_string(summary.task)));
  }
  std::size_t tasks = 1;
  std::size_t subtasks = summary.subtasks;
  watched_.remove_if([&](const WatchedTask& task) {
    subtasks += task.view().graph().size();
    return ++tasks > watched_max || subtasks > watched_subtasks_max;
  });
}

std::vector<Status> PoolCache::open_tasks() {
  std::vector<Status> statuses;
  std::size_t subtasks = 0;
  for (const Summary& summary : std::vector(tasks())) {
    if (statuses.size() == open_tasks_followed_max) break;
    if (has_ended(summary.state) || subtasks + summary.subtasks > subtasks_max) continue;
    subtasks += summary.subtasks;
    try {
      statuses.push_back(task(to_string(summary.task)).status());
    } catch (const Refusal&) {
      // The board has lost its graph, which must not hide the other tasks.
    }
  }
  return statuses;
}

TimePoint PoolCache::awaited_until() const {
  TimePoint latest;
  for (const WatchedTask& task : watched_) latest = std::max(latest, task.awaited_until);
  return latest;
}

void PoolCache::forget_unused() {
  watched_.remove_if([](const WatchedTask& task) { return Loop::now() > task.last_used + unused_time_max; });
}

}  // namespace artel::cli

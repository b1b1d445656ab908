#include "dashboard/pool_cache.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/client/requests.hpp"

namespace artel::cli {
namespace {

constexpr std::size_t watched_max = 64;
constexpr std::size_t watched_subtasks_max = 3 * PoolCache::subtasks_max;
constexpr Duration unused_time_max = 120s;

}  // namespace

std::vector<Summary> open_in_order(const std::vector<Summary>& tasks, std::size_t most) {
  std::vector<Summary> open;
  for (const bool holds_cores : {true, false}) {
    for (auto task = tasks.rbegin(); task != tasks.rend() && open.size() < most; ++task) {
      if (!has_ended(task->state) && (task->cores > 0) == holds_cores) open.push_back(*task);
    }
  }
  return open;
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

const Accounts& PoolCache::accounts() { return recent(accounts_, read_accounts); }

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

std::vector<OpenTask> PoolCache::open_tasks() {
  std::vector<OpenTask> open;
  std::size_t subtasks = 0;
  for (const Summary& summary : open_in_order(tasks(), open_tasks_max)) {
    if (subtasks + summary.subtasks > subtasks_max) continue;
    subtasks += summary.subtasks;
    try {
      const WatchedTask& watched = task(to_string(summary.task));
      open.push_back({watched.status(), watched.waiting(), watched.shunned()});
    } catch (const Refusal&) {
      // The board has lost its graph, which must not hide the other tasks.
    }
  }
  return open;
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

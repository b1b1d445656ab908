#include "lib/plan/fair_share.hpp"

#include <algorithm>
#include <limits>

#include "lib/plan/tuning.hpp"

namespace artel {
namespace {

Duration time_left_of(const Entitlement& task) { return task.deadline ? *task.deadline - task.age : Duration::max(); }

bool is_behind(const Entitlement& task) { return task.deadline && task.held < task.needed; }

std::uint64_t turn_of(const Entitlement& task) { return task.turn.value_or(std::numeric_limits<std::uint64_t>::max()); }

auto order_of_user(const Usage& usage) {
  return std::tuple(usage.total(), -usage.active_for, std::string_view(usage.user));
}

/// A user who holds nothing needs no more than to be behind, however wide its subtasks are. Recent use then has the two
/// take turns. Any other move must leave them clearly more even.
bool is_due_between_users(const Usage& taker, const Usage& holder, std::uint32_t step) {
  return taker.total() + (taker.cores == 0 ? 1 : step + usage_margin) < holder.total();
}

bool is_due_among_own(const Entitlement& taker, const Entitlement& holder, std::uint32_t step) {
  const auto weight = [](const Entitlement& task) {
    return std::tuple(task.priority, task.is_overdue && task.held == 0, task.reward_per_work);
  };
  if (weight(taker) != weight(holder)) return weight(taker) > weight(holder);
  const bool holder_needs_all = holder.deadline && holder.held <= holder.needed;
  if (is_behind(taker))
    return !holder_needs_all || to_seconds(time_left_of(taker)) * deadline_margin < to_seconds(time_left_of(holder));
  if (taker.deadline || holder_needs_all) return false;
  if (taker.held == 0 && (taker.age > holder.age || holder.held > holder.narrowest)) return true;
  return taker.held + step + std::max(step, holder.narrowest) <= holder.held;
}

}  // namespace

TaskOrder order_among_own(const Entitlement& task) {
  return {!task.lacks_cores,  -task.priority, !task.is_overdue, -task.reward_per_work,
          time_left_of(task), task.held,      -task.age,        task.task};
}

bool goes_first(const Entitlement& one, const Entitlement& other) {
  const auto order = [](const Entitlement& task) {
    return std::tuple(turn_of(task), !task.lacks_cores, order_of_user(task.usage), order_among_own(task));
  };
  return order(one) < order(other);
}

bool runs_first(const Entitlement& one, const Entitlement& other) {
  const auto order = [](const Entitlement& task) {
    return std::tuple(turn_of(task), order_of_user(task.usage), -task.priority, -task.reward_per_work,
                      time_left_of(task), -task.age, task.task);
  };
  return order(one) < order(other);
}

std::uint32_t cores_due(Entitlement taker, Entitlement holder, std::uint32_t step, std::uint32_t most) {
  if (taker.turn || holder.turn || step == 0) return 0;  // The market's quotes count on who holds what.
  const bool is_one_user = taker.usage.user == holder.usage.user;
  std::uint32_t due = 0;
  for (; due + step <= most; due += step) {
    if (is_one_user ? !is_due_among_own(taker, holder, step) : !is_due_between_users(taker.usage, holder.usage, step))
      break;
    taker.held += step;
    taker.usage.cores += step;
    holder.held -= std::min(holder.held, step);
    holder.usage.cores -= std::min(holder.usage.cores, step);
  }
  return due;
}

}  // namespace artel

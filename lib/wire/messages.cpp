#include "lib/wire/messages.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace artel {
namespace {

template <class Enum, std::size_t count>
std::string_view name_in(const std::array<std::string_view, count>& names, Enum value) {
  return index_of(value) < count ? names[index_of(value)] : "unknown";
}

}  // namespace

std::string_view to_string(Mode mode) {
  return name_in<Mode, 6>({"init", "choose-task", "wait", "join-community", "choose-subtask", "execute"}, mode);
}

std::string_view to_string(TaskState state) {
  return name_in<TaskState, 6>({"waiting", "running", "done", "failed", "rejected", "cancelled"}, state);
}

std::tuple<double, Duration, Duration> appeal_of(const Notice& notice) {
  const double reward =
      std::log2(std::max(notice.reward_per_subtask, 0.0) + 0.001) + static_cast<double>(notice.age / 10min);
  return {reward, notice.deadline ? notice.age - *notice.deadline : Duration::min(), notice.age};
}

}  // namespace artel

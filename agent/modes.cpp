#include "agent/modes.hpp"

#include <algorithm>
#include <array>

#include "lib/base/error.hpp"

namespace artel {
namespace {

struct Transition {
  Mode from;
  Trigger trigger;
  Mode to;
};

// clang-format off
constexpr std::array transitions = std::to_array<Transition>({
    {Mode::init,           Trigger::greeted,      Mode::choose_task},
    {Mode::choose_task,    Trigger::nothing_fits, Mode::wait},
    {Mode::choose_task,    Trigger::applied,      Mode::join_community},
    {Mode::wait,           Trigger::news,         Mode::choose_task},
    {Mode::join_community, Trigger::joined,       Mode::choose_subtask},
    {Mode::join_community, Trigger::left,         Mode::choose_task},
    {Mode::choose_subtask, Trigger::work_started, Mode::execute},
    {Mode::choose_subtask, Trigger::left,         Mode::choose_task},
    {Mode::execute,        Trigger::work_ended,   Mode::choose_subtask},
});
// clang-format on

}  // namespace

Mode next_mode(Mode mode, Trigger trigger) {
  const auto* const transition = std::ranges::find_if(
      transitions, [&](const Transition& row) { return row.from == mode && row.trigger == trigger; });
  ARTEL_ASSERT(transition != transitions.end());
  return transition->to;
}

}  // namespace artel

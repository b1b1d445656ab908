#pragma once

#include <optional>

#include "lib/journal/view.hpp"

namespace artel {

enum class Deadliness : std::uint8_t {
  none,
  suspected,  // One more death would prove it, so it should run with no company that could share the blame.
  proven,
};

/// Whether a subtask kills the agents that run it: whether more of its community's deaths have fallen in its runs than
/// chance would put there. With `blame_after`, so many deaths are proof whatever the others have suffered. The
/// `last_agent` of a pool cannot afford to find out, if the subtask has been at every death so far.
Deadliness deadliness_of(const View& view, SubtaskId subtask, Duration now, std::optional<std::uint32_t> blame_after,
                         bool last_agent);

}  // namespace artel

#pragma once

#include <sys/types.h>

#include <functional>

namespace artel {

/// Makes this process the parent of every descendant that loses its own.
void adopt_orphans();

/// Kills and reaps children, and the orphans that this makes, until none is left but the spared ones and those that we
/// may not signal. Needs `adopt_orphans`.
void end_children(const std::function<bool(pid_t)>& is_spared = {});

}  // namespace artel

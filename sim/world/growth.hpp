#pragma once

#include "lib/task/task.hpp"

namespace artel::sim {

/// Stands in for `grow_task`. `whole` has every piece that a run might make, and every subtask that might read one.
/// A subtask is there if all its pieces are, and reads those of its other inputs that are, as a glob would.
Task grow(const Task& whole, const Contents& contents);

}  // namespace artel::sim

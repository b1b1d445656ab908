#pragma once

#include <functional>
#include <vector>

#include "lib/journal/journals.hpp"
#include "lib/journal/view.hpp"

namespace artel {

/// The work that stands, by the name of the agent that did it: that of the snapshot, and of the subtasks that count.
/// Runs that were lost, displaced or reused count for nobody.
std::vector<Share> shares_of_work(const View& view, const Journals& journals,
                                  const std::function<bool(SubtaskId)>& counts);

/// Of the task's estimated work, from 0 to 1: what was reused or skipped.
double reused_part_of(const View& view);

}  // namespace artel

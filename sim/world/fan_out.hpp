#pragma once

#include <functional>

#include "lib/graph/growing_graph.hpp"
#include "sim/world/workload.hpp"

namespace artel::sim {

/// Names the files in a listed directory, by their paths. None while it is not made.
using Lister = std::function<std::optional<std::vector<std::string>>(const std::string& directory)>;

/// What a task comes to with these directories, in the form in which tasks are posted.
Task expanded(const Task& task, const Lister& list);

/// From the text of a task file, with a file `seed` beside it. Each listed directory has up to so many files, named by
/// number. If its maker varies, so does which of them it makes.
Workload fan_out(const std::string& source, std::size_t pieces, Behaviour behaviour);

/// From the text of a task file with `until`, likewise. The loops end with these rounds.
Workload until_loops(const std::string& source, const std::vector<std::int64_t>& last_rounds, Behaviour behaviour);

}  // namespace artel::sim

#pragma once

#include "lib/task/file/spec.hpp"

namespace artel::task_file {

/// Reads a `foreach`, and appends the variables that it sets to `names`. Throws Mistake.
std::vector<Axis> read_loop(const Node::Entry& entry, const Vars& vars, std::vector<std::string>& names);

}  // namespace artel::task_file

#pragma once

#include "lib/task/file/params.hpp"
#include "lib/task/file/spec.hpp"

namespace artel::task_file {

/// Reads a `foreach`, and appends the variables that it sets to `rule.loop`. The rule's command and paths must be read
/// already, as they say how to spell a sheet's columns. Throws Mistake.
std::vector<Axis> read_loop(const Node::Entry& entry, const Node& subtask, const Params& params,
                            const SheetReader& sheets, Spec& spec, Rule& rule);

}  // namespace artel::task_file

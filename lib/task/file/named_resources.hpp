#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/task/task.hpp"

// The names of counted resources, as subtasks, agents and platforms give them. Each function throws Mistake.
namespace artel::task_file {

/// In lower case, so that a task and an agent that spell it differently still meet.
std::string resource_name(const std::string& typed);

/// Of words like `licence=2`.
std::vector<NamedCount> parse_named_resources(std::span<const std::string> words);

}  // namespace artel::task_file

#pragma once

#include <map>
#include <set>

#include "lib/task/task.hpp"

namespace artel::task_file {

inline constexpr std::size_t recipe_format = 2;

using RulePairs = std::set<std::pair<RuleId, RuleId>>;

/// The task file, and all that reading it learnt from the disk.
struct Recipe {
  std::string file;  // Its name, for messages.
  std::string source;
  std::vector<Variable> overrides;
  std::map<std::string, std::string> sheets;  // And included files, by path.
  std::vector<std::string> matched;           // What patterns see.
  std::vector<std::string> found;             // What inputs and results see.
  RulePairs dismissed;
  std::vector<std::string> absolute;  // What absolute globs and patterns see, from the root.
  // For a task with targets.
  std::vector<std::string> results;
  std::set<RuleId> left_out;
};

std::string encode_recipe(const Recipe& recipe);
/// Throws InputError on bytes that it cannot read, and allocates in proportion to their number.
Recipe decode_recipe(std::string_view bytes);

}  // namespace artel::task_file

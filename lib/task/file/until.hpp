#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "lib/task/file/spec.hpp"
#include "lib/task/file/values.hpp"

// Reads `until`, and finds out what each rule has to do with its loops. All of these throw Mistake.

namespace artel::task_file {

/// Before the rules are read.
void read_until(const Entry& entry, Spec& spec);

/// Before the rule's `foreach` is read. Gives it a variable for the last round of each loop that it names from outside.
void add_last_rounds(const Spec& spec, const Entry* foreach, RuleSpec& paths, Rule& rule);

/// After that. Puts the rule into the loop whose variable it counts, or whose file it makes.
void find_round_axis(const Spec& spec, RuleSpec& paths, Rule& rule);

/// Once the rules are read.
void check_loops(Spec& spec);

/// The first and the last round of a rule in a loop. None if it has none, or they depend on its other variables.
std::optional<std::pair<std::int64_t, std::int64_t>> bounds_of_rounds(const Spec& spec, RuleId rule);

/// Orders a task's loops and sets each rule's stage. The task has a placeholder for all rounds of each rule.
void assign_stages(const Spec& spec, Task& task);

/// The task's loop with this variable, or else the number of its loops.
std::size_t loop_named(const Task& task, std::string_view variable);

}  // namespace artel::task_file

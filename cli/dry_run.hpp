#pragma once

#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "lib/task/load/task_file.hpp"

namespace artel::cli {

struct Prospect {
  enum class Action : std::uint8_t { run, reuse, depends };

  std::string subtask;
  std::string rule;
  Action action = Action::run;
  std::string reason;
};

std::string_view label_of(Prospect::Action action);

/// What a run would do with each subtask, parents first. It posts nothing, and sends no file.
std::vector<Prospect> foresee(LoadedTask loaded, const Arguments& arguments);

/// A line for each rule, action and reason, and then the totals.
std::string describe(const std::vector<Prospect>& prospects);

}  // namespace artel::cli

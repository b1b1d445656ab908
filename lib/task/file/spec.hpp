#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "lib/task/file/scope.hpp"
#include "lib/task/file/settings.hpp"
#include "lib/task/file/yaml.hpp"
#include "lib/task/task.hpp"

namespace artel::task_file {

/// As typed, with its variables still in it.
struct Text {
  std::string value;
  std::size_t line = 0;
};

/// One factor of a `foreach`.
struct Axis {
  struct Values {
    std::vector<std::vector<std::string>> rows;
  };
  struct Range {
    std::string first;
    std::string last;
    std::string step;  // Empty for 1.
  };
  struct Pattern {
    std::string path;
  };

  struct LastRound {};  // Of the loop that has its variable.

  std::variant<Values, Range, Pattern, LastRound> source;
  std::size_t variables = 1;  // How many of the rule's loop variables it sets. Patterns and sheets set several.
  std::size_t line = 0;
  bool counts_rounds = false;  // Its variable is under `until`.
};

/// The part of a rule that differs between its subtasks.
struct RuleSpec {
  std::size_t line = 0;
  std::vector<Axis> axes;
  std::vector<Text> inputs;
  std::vector<Text> outputs;
  std::size_t optional_outputs = 0;  // So many of those, at the end.
  std::optional<Text> checkpoint;
  std::string round_variable;  // Empty unless it is in a loop.
  std::vector<Text> after;
  std::optional<Amount> budget;  // Of each subtask.
  std::optional<Duration> deadline;
  std::optional<Text> when;  // If it uses a loop variable.
  bool is_left_out = false;
  std::shared_ptr<const TypedSettings> settings;  // If they vary.
};

/// A task file whose keys and values are checked, and whose loops and paths are not yet expanded.
struct Spec {
  Task header;  // With its rules, but no subtasks, files or results.
  Vars vars;
  Table<RuleId, RuleSpec> rules;
  std::optional<std::vector<Text>> results;
  std::vector<Text> keep;
  StringMap<Text> stops;              // By the variable under `until`.
  bool has_optional_outputs = false;  // Or subtasks that may fail, and so leave theirs out.
  std::set<std::string> remarks;      // For the user.
};

/// Gives the bytes of the sheet, or the included file, at a normal path. Throws Mistake.
using SheetReader = std::function<const std::string&(const std::string& path)>;

/// Throws Mistake.
Spec read_spec(const Node& root, const std::string& default_name, const std::vector<Variable>& overrides,
               const SheetReader& sheets);

}  // namespace artel::task_file

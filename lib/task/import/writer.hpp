#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lib/task/task.hpp"

namespace artel::task_file {

/// An entry under `subtasks:`. Its paths and names are literal.
struct Step {
  Rule rule;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> after;
};

struct Outline {
  std::string name;  // Left out if it is unfit.
  std::vector<Variable> env;
  std::vector<Step> steps;
  std::vector<std::string> results;
};

/// As a task file. Throws InputError if it is too large for one.
std::string text_of(const Outline& outline);

/// Throws InputError.
void save(const std::filesystem::path& path, std::string_view bytes);

}  // namespace artel::task_file

#pragma once

#include <span>
#include <string>

#include "lib/task/file/string_map.hpp"

namespace artel::task_file {

using Vars = StringMap<std::string>;

/// The variables that one place in the file can use.
struct Scope {
  const Vars* vars = nullptr;
  std::span<const std::string> loop;
  std::span<const std::string> values;  // Of the first loop variables; the rest have none here.

  const std::string* find(std::string_view name) const;
  /// Throws Mistake for a variable that has no value.
  const std::string& value_of(std::string_view name) const;
};

}  // namespace artel::task_file

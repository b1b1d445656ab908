#pragma once

#include <set>
#include <span>
#include <string>

#include "lib/task/file/string_map.hpp"

namespace artel::task_file {

using Vars = StringMap<std::string>;

/// Stands in a placeholder for a value that a directory's contents will settle. No real value holds a NUL.
inline constexpr std::string_view unknown_value{"\0", 1};

/// Whether the text may use the variable. A longer word that holds its name does not count.
bool mentions(std::string_view text, std::string_view name);

/// Whatever follows a `$`, and every word of arithmetic. It is exact where `mentions` is quick.
std::set<std::string_view> names_in(std::string_view text);

/// The variables that one place in the file can use.
struct Scope {
  const Vars* vars = nullptr;
  std::span<const std::string> loop;
  std::span<const std::string> values;  // Of the first loop variables; the rest have none here.

  const std::string* find(std::string_view name) const;
  /// Whether the text may use a variable whose value is unknown.
  bool lacks_value_for(std::string_view text) const;
  /// Throws Mistake for a variable that has no value.
  const std::string& value_of(std::string_view name) const;
};

}  // namespace artel::task_file

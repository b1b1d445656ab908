#pragma once

#include <string>
#include <vector>

#include "lib/task/file/scope.hpp"

namespace artel::task_file {

/// Text with its variables and arithmetic filled in. It remembers which `*`, `?` and `[` the author typed, since those
/// that came from a value are ordinary characters.
struct Expansion {
  struct Wildcard {
    std::size_t position;
    std::string variable;  // For a `*` that stands for a variable to bind, or for an unknown value.
  };

  std::string text;
  std::vector<Wildcard> wildcards;  // By position.
};

struct Reference {
  std::string_view name;
  std::size_t length = 0;
};

/// The `$x` or `${x}` that `text` starts with. The name is empty if there is none.
Reference reference_at(std::string_view text);

/// The length of the `$((...))` that `text` starts with. Throws Mistake if it has no end.
std::size_t arithmetic_length(std::string_view text);

/// What to do with a variable that has no value.
enum class Unset : std::uint8_t { refuse, bind };

/// Replaces `$x`, `${x}`, `$((...))` and `$$`. Any other `$` stands for itself. Throws Mistake.
Expansion expand(std::string_view text, const Scope& scope, Unset unset = Unset::refuse);

/// With no `.` or empty parts. Throws Mistake for a path that leaves the task's folder, or is too long.
std::string normal_path(std::string_view path);

}  // namespace artel::task_file

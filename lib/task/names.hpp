#pragma once

#include <string_view>

namespace artel {

/// Relative, within the limits, and with no NUL and no empty, `.` or `..` part. It may end with '/'.
bool is_safe_path(std::string_view path);

/// `a/b` for `a/b/`.
std::string_view without_slash(std::string_view path);

/// `a/b` for `a/b/c`, and the empty path for `a`.
std::string_view parent_of(std::string_view path);

/// The length of the variable name that `text` starts with: letters, digits and `_`, with no digit first.
std::size_t variable_name_length(std::string_view text);

bool is_variable_name(std::string_view text);

}  // namespace artel

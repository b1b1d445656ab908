#include "lib/task/names.hpp"

#include <algorithm>

#include "lib/task/limits.hpp"

namespace artel {

bool is_safe_path(std::string_view path) {
  if (path.empty() || path.size() > path_bytes_max || path.find('\0') != std::string_view::npos) return false;
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    if (part.empty() || part == "." || part == ".." || part.size() > name_bytes_max) return false;
    path.remove_prefix(std::min(part.size() + 1, path.size()));
  }
  return true;
}

std::string_view without_slash(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  return path;
}

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::size_t variable_name_length(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto belongs = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
  };
  if (text.empty() || is_digit(text.front())) return 0;
  return static_cast<std::size_t>(std::ranges::find_if_not(text, belongs) - text.begin());
}

bool is_variable_name(std::string_view text) {
  return !text.empty() && text.size() <= name_bytes_max && variable_name_length(text) == text.size();
}

}  // namespace artel

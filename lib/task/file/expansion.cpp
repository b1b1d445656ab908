#include "lib/task/file/expansion.hpp"

#include <algorithm>

#include "lib/task/file/arithmetic.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

/// Expands the first thing in `text`, and returns how long it was.
std::size_t expand_first(std::string_view text, const Scope& scope, Unset unset, Expansion& into) {
  const auto leave_open = [&](std::string_view what) {
    into.wildcards.push_back({into.text.size(), std::string(what)});
    into.text += '*';
  };
  if (text.starts_with("$((")) {
    const std::size_t length = arithmetic_length(text);
    if (scope.lacks_value_for(text.substr(0, length))) {
      leave_open(text.substr(0, length));
    } else {
      into.text += std::to_string(evaluate(text.substr(3, length - 5), scope));
    }
    return length;
  }
  if (const auto [name, length] = reference_at(text); !name.empty()) {
    const std::string* value = unset == Unset::bind ? scope.find(name) : &scope.value_of(name);
    if (value == nullptr || *value == unknown_value) {
      leave_open(name);
    } else {
      into.text += *value;
    }
    return length;
  }
  if (text.starts_with("${")) {
    refuse("cannot read the variable in {}; write ${{name}}, or $$ for a dollar sign", quote(text));
  }
  const char first = text.front();
  if (first == '*' || first == '?' || first == '[') into.wildcards.push_back({into.text.size()});
  into.text += first;
  return text.starts_with("$$") ? 2 : 1;
}

}  // namespace

std::size_t arithmetic_length(std::string_view text) {
  std::size_t open = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '(') ++open;
    if (text[at] == ')' && --open == 0) {
      if (text[at - 1] == ')') return at + 1;
      break;
    }
  }
  refuse("{} has no matching '))'; close it, or write $$ for a dollar sign", quote(text));
}

Reference reference_at(std::string_view text) {
  if (!text.starts_with('$')) return {};
  const bool is_braced = text.starts_with("${");
  const std::string_view rest = text.substr(is_braced ? 2 : 1);
  const std::string_view name = rest.substr(0, variable_name_length(rest));
  if (is_braced && !rest.substr(name.size()).starts_with('}')) return {};
  return {name, name.size() + (is_braced ? 3 : 1)};
}

Expansion expand(std::string_view text, const Scope& scope, Unset unset) {
  Expansion expansion;
  for (std::string_view rest = text; !rest.empty();) {
    rest.remove_prefix(expand_first(rest, scope, unset, expansion));
    if (expansion.text.size() > path_bytes_max) {
      refuse("{} comes to over {} bytes; shorten it", quote(text), path_bytes_max);
    }
  }
  return expansion;
}

std::string normal_path(std::string_view path) {
  std::string normal;
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('/'));
    if (part == ".." || path.starts_with('/')) {
      refuse(
          "{} leaves the task's folder; keep files beside the task file, or put a link to them there, and name them "
          "with no '..'. Only an input may be an absolute path",
          quote(path));
    }
    if (part.size() > name_bytes_max) refuse("the name {} is over {} bytes; shorten it", quote(part), name_bytes_max);
    const std::string_view with_slash = rest.substr(0, part.size() + 1);
    if (!part.empty() && part != ".") normal += with_slash;
    rest.remove_prefix(with_slash.size());
  }
  if (normal.empty()) refuse("{} names nothing inside the task's folder; name a file or a subfolder", quote(path));
  return normal;
}

}  // namespace artel::task_file

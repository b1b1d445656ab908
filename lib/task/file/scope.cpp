#include "lib/task/file/scope.hpp"

#include <algorithm>

#include "lib/task/file/mistake.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {

bool mentions(std::string_view text, std::string_view name) {
  // A bare word is a variable only in arithmetic.
  bool may_be_bare = false;
  for (char before = ' '; !text.empty();) {
    may_be_bare = may_be_bare || text.starts_with("$((");
    const std::string_view word = text.substr(0, variable_name_length(text));
    if (word == name && (may_be_bare || before == '$' || before == '{')) return true;
    before = text.front();
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return false;
}

bool Scope::lacks_value_for(std::string_view text) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == unknown_value && mentions(text, loop[i])) return true;
  }
  return false;
}

const std::string* Scope::find(std::string_view name) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (loop[i] == name) return &values[i];
  }
  const auto var = vars->find(name);
  return var == vars->end() ? nullptr : &var->second;
}

const std::string& Scope::value_of(std::string_view name) const {
  if (const std::string* value = find(name)) return *value;
  if (std::ranges::find(loop, name) != loop.end()) {
    refuse("the loop variable {} has no value here; use it in paths, needs, times, `when` or a later range",
           quote(name));
  }

  Suggestion suggestion(name);
  for (const std::string& known : loop) suggestion.consider(known);
  for (const auto& var : *vars) suggestion.consider(var.first);
  if (const std::string_view stem = name.substr(0, name.find('_')); find(stem) != nullptr) {
    refuse("the variable {} is not set; write ${{{}}}{} to end the name early", quote(name), stem,
           name.substr(stem.size()));
  }
  refuse("the variable {} is not set; {}", quote(name),
         suggestion.or_else("define it under 'vars' or 'foreach', or write $$ for a dollar sign"));
}

std::set<std::string_view> names_in(std::string_view text) {
  std::set<std::string_view> names;
  for (std::size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
    const std::string_view rest = text.substr(std::min(text.find_first_not_of("${#!", at), text.size()));
    names.insert(rest.substr(0, variable_name_length(rest)));
  }
  for (std::size_t at = 0, open = 0; at < text.size(); ++at) {
    if (text[at] == '(' && (open > 0 || text.substr(at).starts_with("(("))) ++open;
    if (text[at] == ')' && open > 0) --open;
    const std::size_t length = open > 0 ? variable_name_length(text.substr(at)) : 0;
    if (length > 0) at += names.insert(text.substr(at, length)).first->size() - 1;
  }
  return names;
}

}  // namespace artel::task_file

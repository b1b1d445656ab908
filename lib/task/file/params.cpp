#include "lib/task/file/params.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "lib/task/file/expansion.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/limits.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

std::vector<Text> items_between(std::string_view text, char separator, std::size_t line) {
  std::vector<Text> items;
  for (const auto item : std::views::split(text, separator)) items.push_back({{item.begin(), item.end()}, line});
  return items;
}

std::string packed_list(const std::vector<Text>& items) {
  std::string packed(1, '\0');
  for (const Text& item : items) packed.append(item.value).push_back('\0');
  return packed;
}

/// `a,b`, or `[a, b]` as in the file.
std::vector<Text> typed_list(const Variable& given, std::size_t line) {
  if (!given.value.starts_with('[')) {
    std::vector<Text> items = items_between(given.value, ',', line);
    for (Text& item : items) item.value = trimmed(item.value);
    if (std::ranges::any_of(items, &std::string::empty, &Text::value))
      refuse("--set gives {0} an empty value; write it like {0}=a,b", given.name);
    return items;
  }
  const Node key{.line = static_cast<std::uint32_t>(line), .text = given.name};
  try {
    std::vector<Text> items = read_texts({&key, &Document(given.value).root()});
    for (Text& item : items) item.line = line;
    return items;
  } catch (const Mistake& mistake) {
    refuse("--set cannot read the list for {}: {}", given.name, mistake.what());
  }
}

void check_size(const Variable& variable) {
  if (variable.value.size() > text_bytes_max)
    refuse("{} comes to over {} bytes, which no command can be given; put it in a file, and list that as an input",
           variable.name, text_bytes_max);
}

}  // namespace

std::vector<Variable> read_overrides(const Node& root) {
  if (root.is_null()) return {};
  if (root.kind != Node::Kind::map) refuse_at(root.line, "this gives no names and values; write it like 'cap: 500'");
  std::vector<Variable> overrides;
  for (const Entry& entry : root.entries) {
    if (entry.value->is_null())
      refuse_at(entry.key->line, "{} has no value; give it one, write '' or [] for an empty one, or leave it out",
                quote(entry.key->text));
    if (entry.value->kind == Node::Kind::map)
      refuse_at(entry.key->line, "{} holds a map; list the names and values at the top of the file, like 'cap: 500'",
                quote(entry.key->text));
    const bool is_list = entry.value->kind == Node::Kind::list;
    overrides.push_back({entry.key->text, is_list ? packed_list(read_texts(entry)) : read_text(entry)});
  }
  return overrides;
}

std::string Params::Param::text() const {
  return fmt::to_string(fmt::join(items | std::views::transform(&Text::value), " "));
}

Params::Params(const Entry& entry) {
  for (const Entry& param : read_map(entry, "{name: value}").entries) {
    check_variable_name(param.key->text, param.key->line, Purpose::variable);
    params_[param.key->text] = {read_texts(param), param.value->kind == Node::Kind::list, param.key->line};
  }
}

std::vector<std::string> Params::names() const {
  const auto names = std::views::keys(params_);
  return {names.begin(), names.end()};
}

void Params::apply_override(const Variable& given) {
  Param& param = params_.at(given.name);
  if (given.value.starts_with('\0')) {
    if (!param.is_list)
      refuse_at(param.line, "--params gives a list for {}, which has one value here; make both alike", given.name);
    param.items = items_between(std::string_view(given.value).substr(1), '\0', param.line);
    if (!param.items.empty()) param.items.pop_back();
  } else {
    param.items = param.is_list ? at_line(param.line, [&] { return typed_list(given, param.line); })
                                : std::vector<Text>{{given.value, param.line}};
  }
}

void Params::add_to(Vars& vars) const {
  for (const auto& [name, param] : params_) {
    if (!vars.emplace(name, param.text()).second)
      refuse_at(param.line, "{} is under both 'vars' and 'params'; remove one", quote(name));
  }
}

const std::vector<Text>* Params::items_of(std::string_view text) const {
  const Reference reference = reference_at(text);
  const auto found = params_.find(reference.name);
  return found == params_.end() || reference.length < text.size() ? nullptr : &found->second.items;
}

void Params::refuse_lists_in(const std::vector<Text>& paths) const {
  if (params_.empty()) return;
  for (const Text& path : paths) {
    for (const std::string_view name : names_in(path.value)) {
      if (const auto found = params_.find(name); found != params_.end() && found->second.is_list)
        refuse_at(path.line,
                  "{0} is a list, and a path takes one value; loop over it, as in foreach: {{x: ${0}}}, or use a glob",
                  name);
    }
  }
}

void Params::fill_in(std::vector<Variable>& env) const {
  for (Variable& variable : env) {
    std::string& value = variable.value;
    for (std::size_t at = value.find('$'); at != std::string::npos; at = value.find('$', at)) {
      const Reference reference = reference_at(std::string_view(value).substr(at));
      const auto found = params_.find(reference.name);
      const std::string text = found == params_.end() ? "$" : found->second.text();
      value.replace(at, found == params_.end() ? 1 : reference.length, text);
      at += text.size();
      check_size(variable);
    }
  }
}

void Params::give_to(Rule& rule) const {
  if (params_.empty()) return;
  std::set<std::string_view> names = names_in(rule.run);
  for (const Variable& variable : rule.env) names.merge(names_in(variable.value));
  std::vector<Variable> named;
  for (const std::string_view name : names) {
    if (const auto found = params_.find(name); found != params_.end())
      check_size(named.emplace_back(Variable{found->first, found->second.text()}));
  }
  fill_in(rule.env);
  rule.env.insert(rule.env.begin(), named.begin(), named.end());
}

}  // namespace artel::task_file

#include "lib/task/file/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/base/amount.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/base/text.hpp"
#include "lib/task/file/expansion.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/named_resources.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

[[noreturn]] void refuse_value(const Entry& entry, std::string_view value, std::string_view wanted) {
  refuse_at(entry.key->line, "{} cannot be {}; write {}", quote(entry.key->text), quote(value), wanted);
}

std::string read_expanded(const Entry& entry, const Scope& scope) {
  return at_line(entry.key->line, [&] { return expand(read_text(entry), scope).text; });
}

std::uint64_t read_size(const Entry& entry, const Scope& scope) {
  const std::string text = read_expanded(entry, scope);
  const auto size = parse_size(text);
  if (!size) refuse_value(entry, text, "a size such as 512M or 4G");
  return *size;
}

std::vector<std::string> read_tags(const Entry& entry, const Scope& scope) {
  std::vector<std::string> tags;
  for (const Text& tag : read_texts(entry)) {
    tags.push_back(at_line(tag.line, [&] { return expand(tag.value, scope).text; }));
    check_name(tags.back(), tag.line);
    if (tags.size() > tags_max) refuse_at(tag.line, "there are over {} tags; let one stand for several", tags_max);
  }
  sort_unique(tags);
  return tags;
}

std::vector<NamedCount> read_named_resources(const Entry& entry, const Scope& scope) {
  std::vector<NamedCount> named;
  for (const Entry& each : read_map(entry, "{licence: 1}").entries) {
    const std::string name = at_line(each.key->line, [&] { return resource_name(each.key->text); });
    if (std::ranges::count(named, name, &NamedCount::name) > 0)
      refuse_at(each.key->line, "{} is under 'resources' twice, since letter case does not count", quote(name));
    if (named.size() == named_resources_max)
      refuse_at(each.key->line, "there are over {} resources; let one stand for several", named_resources_max);
    named.push_back({name, read_count(each, scope, 0, named_count_max)});
  }
  std::erase_if(named, [](const NamedCount& need) { return need.count == 0; });
  std::ranges::sort(named);
  return named;
}

}  // namespace

Keys::Keys(const Node& map, std::span<const std::string_view> known, std::string_view owner) : map_(map) {
  for (const Entry& entry : map.entries) {
    if (std::ranges::find(known, entry.key->text) != known.end()) continue;
    Suggestion suggestion(entry.key->text);
    for (const std::string_view key : known) suggestion.consider(key);
    const std::string advice = fmt::format("use one of: {}", fmt::join(known, ", "));
    refuse_at(entry.key->line, "unknown key {} in {}; {}", quote(entry.key->text), owner, suggestion.or_else(advice));
  }
}

const Entry* Keys::find(std::string_view key) const { return find_entry(map_, key); }

const Node& read_map(const Entry& entry, std::string_view example) {
  if (entry.value->kind != Node::Kind::map && !entry.value->is_null()) {
    refuse_at(entry.key->line, "{} must be a map; write it like {}", quote(entry.key->text), example);
  }
  return *entry.value;
}

const std::string& read_text(const Entry& entry) {
  const std::string& text = entry.value->text;
  if (entry.value->kind != Node::Kind::scalar) {
    refuse_at(entry.key->line, "{} must be one value, not a list or a map; put quotes around it if it is text",
              quote(entry.key->text));
  }
  if (text.size() > text_bytes_max) {
    refuse_at(entry.key->line, "{} is over {} bytes; put it in a file, and list that as an input",
              quote(entry.key->text), text_bytes_max);
  }
  return text;
}

std::vector<Text> read_texts(const Entry& entry) {
  std::vector<Text> texts;
  for (const Entry& listed : as_list(entry)) {
    const Node& item = *listed.value;
    if (item.kind != Node::Kind::scalar) {
      refuse_at(item.line, "{} must be a flat list, like [a, b]; put quotes around an item with ': ' or brackets in it",
                quote(entry.key->text));
    }
    texts.push_back({read_text({entry.key, &item}), item.line});
  }
  return texts;
}

void check_name(const std::string& name, std::size_t line) {
  if (!is_fit_name(name)) {
    refuse_at(line, "{} cannot be a name; use 1 to {} bytes of printable text", quote(name), name_bytes_max);
  }
}

bool is_system_variable(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"_",      "CDPATH", "ENV",  "EUID", "GROUPS", "HOME",   "IFS",     "LANG",      "LINENO", "OLDPWD",
       "OPTIND", "PATH",   "PPID", "PS4",  "PWD",    "RANDOM", "SECONDS", "SHELLOPTS", "SHLVL",  "UID"});
  return std::ranges::find(names, name) != names.end() || name.starts_with("BASH") || name.starts_with("LD_") ||
         name.starts_with("LC_");
}

void check_variable_name(const std::string& name, std::size_t line, Purpose purpose) {
  if (!is_variable_name(name)) {
    refuse_at(line, "{} cannot name a variable; use up to {} Latin letters, digits and '_', with no digit first",
              quote(name), name_bytes_max);
  }
  if (name.starts_with("ARTEL_")) refuse_at(line, "names that start with ARTEL_ are taken; rename {}", quote(name));
  if (purpose == Purpose::variable && is_system_variable(name)) {
    refuse_at(line, "commands would get {} in place of the system's variable; rename it, or set it under 'env'",
              quote(name));
  }
}

std::vector<Variable> read_variables(const Entry& entry, Purpose purpose) {
  std::vector<Variable> variables;
  for (const Entry& variable : read_map(entry, "{name: value}").entries) {
    const std::string& name = variable.key->text;
    const std::string& value = read_text(variable);
    check_variable_name(name, variable.key->line, purpose);
    if (purpose == Purpose::environment && name.ends_with("PATH") &&
        (value.find("$" + name) != std::string::npos || value.find("${" + name) != std::string::npos)) {
      refuse_at(variable.key->line, "values under 'env' are literal, so {0} cannot extend ${0}; export it in 'run'",
                name);
    }
    variables.push_back({name, value});
  }
  return variables;
}

std::int64_t read_integer(const Entry& entry, const Scope& scope, std::int64_t least, std::int64_t most) {
  const std::string text = read_expanded(entry, scope);
  // Programs that write JSON often spell 2 as 2.0.
  const auto count = parse_integer(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text);
  if (!count || *count < least || *count > most) {
    refuse_value(entry, text, fmt::format("a whole number from {} to {}", least, most));
  }
  return *count;
}

std::uint32_t read_count(const Entry& entry, const Scope& scope, std::uint32_t least, std::uint32_t most) {
  return static_cast<std::uint32_t>(read_integer(entry, scope, least, most));
}

double read_amount(const Entry& entry, const Scope& scope) {
  const std::string text = read_expanded(entry, scope);
  const double amount = parse_number(text).value_or(-1);
  if (amount < 0) refuse_value(entry, text, "a number that is not negative, such as 2.5");
  if (amount > units_max) refuse_value(entry, text, "a number up to 1000000000");
  return amount;
}

double read_chance(const Entry& entry, const Scope& scope) {
  const std::string text = read_expanded(entry, scope);
  const bool is_percent = text.ends_with('%');
  const double number =
      parse_number(trimmed(std::string_view(text).substr(0, text.size() - (is_percent ? 1 : 0)))).value_or(0);
  const double chance = is_percent ? number / 100 : number;
  if (chance < verify_min || chance > verify_max) {
    refuse_value(entry, text, "the share of results that may be wrong, from 1e-9 to 0.5, such as 0.001");
  }
  return chance;
}

Duration read_duration(const Entry& entry, const Scope& scope, Duration least) {
  const std::string text = read_expanded(entry, scope);
  const auto duration = parse_duration(text);
  if (!duration || *duration < least || *duration > duration_max) {
    refuse_value(entry, text,
                 fmt::format("a time such as 20s, 10m or 1h30m, from {} to {}d", format_duration(least),
                             duration_max / std::chrono::days(1)));
  }
  return *duration;
}

bool read_flag(const Entry& entry, const Scope& scope) {
  const std::string text = read_expanded(entry, scope);
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  refuse_value(entry, text, "true or false");
}

std::vector<std::uint64_t> read_sizes(const Entry& entry, const Scope& scope) {
  std::vector<std::uint64_t> sizes;
  for (const Entry& item : as_list(entry)) {
    const std::uint64_t size = read_size({entry.key, item.value}, scope);
    const bool rises = sizes.empty() || (size > sizes.back() && sizes.back() > 0);
    // One that comes from a sheet may well be past the next.
    if (!rises && scope.values.empty())
      refuse_at(entry.key->line, "the sizes under 'memory' must rise; write them like [4G, 16G]");
    if (rises) sizes.push_back(size);
  }
  if (sizes.empty() || sizes.size() > memory_sizes_max)
    refuse_at(entry.key->line, "'memory' takes 1 to {} sizes; write it like 4G or [4G, 16G]", memory_sizes_max);
  return sizes;
}

Resources read_resources(const Keys& keys, const Scope& scope) {
  Resources resources;
  if (const Entry* cores = keys.find("cores")) resources.cores = read_count(*cores, scope, 1, processors_max);
  if (const Entry* memory = keys.find("memory")) resources.memory = read_sizes(*memory, scope).front();
  if (const Entry* gpus = keys.find("gpus")) resources.gpus = read_count(*gpus, scope, 0, processors_max);
  if (const Entry* tags = keys.find("tags")) resources.tags = read_tags(*tags, scope);
  if (const Entry* named = keys.find("resources")) resources.named = read_named_resources(*named, scope);
  return resources;
}

}  // namespace artel::task_file

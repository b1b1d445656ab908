#include "lib/task/import/submit_file.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/plain_text.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/import/late_value.hpp"
#include "lib/task/load/local_folder.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

/// These have values that only a running HTCondor knows.
constexpr std::string_view live_macros =
    " arch dag_parent_names dag_status dagmanjobid day failed_count month opsys opsysandver opsysmajorver opsysver"
    " spool submit_file submit_time year ";

bool is_quoted(std::string_view text) { return text.size() >= 2 && text.starts_with('"') && text.ends_with('"'); }

/// The place of the parenthesis that closes the one at the start.
std::size_t closing_parenthesis(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(') ++depth;
    if (text[at] == ')' && --depth == 0) return at;
  }
  return std::string_view::npos;
}

std::vector<std::string> split_at(char separator, std::string_view text) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);) {
    if (!trimmed(part).empty()) parts.push_back(part);
  }
  return parts;
}

/// The new syntax: within the outer quotes, a doubled quote is a literal one, and single quotes keep white space.
std::vector<std::string> split_quoted(const Setting& setting) {
  const auto refuse_quotes = [&] {
    refuse_in(setting.place, "the quotes in {} do not pair up; close them, and double a literal one",
              quote(setting.name));
  };
  if (!is_quoted(setting.value)) refuse_quotes();
  std::vector<std::string> words;
  bool in_word = false;
  bool in_quotes = false;
  for (std::string_view rest = unquoted(setting.value); !rest.empty(); rest.remove_prefix(1)) {
    const char character = rest.front();
    const bool parts_words = !in_quotes && (character == ' ' || character == '\t');
    if (!std::exchange(in_word, !parts_words) && in_word) words.emplace_back();
    if (rest.starts_with("\"\"") || (in_quotes && rest.starts_with("''"))) {
      words.back() += character;
      rest.remove_prefix(1);
    } else if (character == '"') {
      refuse_quotes();
    } else if (character == '\'') {
      in_quotes = !in_quotes;
    } else if (in_word) {
      words.back() += character;
    }
  }
  if (in_quotes) refuse_quotes();
  return words;
}

}  // namespace

std::string_view unquoted(std::string_view text) { return is_quoted(text) ? text.substr(1, text.size() - 2) : text; }

std::vector<Statement> statements_in(const std::string& file, std::string_view bytes) {
  std::istringstream text(in_file(file, [&] { return plain_text(bytes, "save it as UTF-8"); }));
  std::vector<Statement> statements;
  bool is_continued = false;
  std::size_t number = 0;
  for (std::string whole; std::getline(text, whole);) {
    ++number;
    const std::string_view line = trimmed(whole);
    if (line.starts_with('#') || (line.empty() && !is_continued)) continue;
    if (!is_continued) statements.push_back({"", {file, number}});
    is_continued = line.ends_with('\\');
    statements.back().text += line.substr(0, line.size() - (is_continued ? 1 : 0));
  }
  return statements;
}

std::string read_named_file(const std::filesystem::path& file, const Place& named_at) {
  if (std::error_code ignored; !is_regular_file(file, ignored)) {
    refuse_in(named_at, "there is no file {}; paths start from the DAG's folder", quote(file.string()));
  }
  return in_file(file, [&] { return read_whole(file, "make it readable"); });
}

std::vector<Statement> read_statements(const std::filesystem::path& file, const Place& named_at) {
  return statements_in(file, read_named_file(file, named_at));
}

bool is_setting_name(std::string_view name) {
  std::string bare(name.substr(name.starts_with('+') ? 1 : 0));
  std::ranges::replace(bare, '.', '_');
  return !bare.empty() && is_variable_name('_' + bare);
}

Description description_of(std::span<const Statement> statements, Remarks& remarks) {
  Description description;
  bool is_in_list = false;
  for (const Statement& statement : statements) {
    const std::string_view text = statement.text;
    std::string_view rest = text;
    const std::string_view first = take_word(rest);
    const std::size_t equals = text.find('=');
    const std::string_view name = trimmed(text.substr(0, equals));
    if (is_in_list) {
      is_in_list = !text.starts_with(')');
      if (is_in_list) description.rows->emplace_back(text);
    } else if (lower_case(first) == "queue") {
      if (description.queue) remarks.add_refusal(statement.place, "a second 'queue'; give it a JOB of its own");
      description.queue = {"queue", std::string(rest), statement.place};
      is_in_list = std::ranges::count(rest, '(') > std::ranges::count(rest, ')');
      if (is_in_list) description.rows.emplace();
    } else if (equals == std::string_view::npos || !is_setting_name(name)) {
      remarks.add_refusal(statement.place, "{} cannot be carried over; write NAME = VALUE", quote(text));
    } else if (!description.queue) {
      description.settings.push_back(
          {lower_case(name), std::string(trimmed(text.substr(equals + 1))), statement.place});
    }
  }
  if (is_in_list)
    remarks.add_refusal(description.queue->place, "this '(' is never closed; put ')' on a line of its own");
  return description;
}

void Macros::spend(std::size_t bytes, const Place& place) {
  constexpr std::size_t overhead = 16;  // Even an empty macro takes time.
  *spent_ += bytes + overhead;
  if (*spent_ <= expanded_bytes_max) return;
  give_up_in(place, "the jobs' settings come to over {} MiB; import a smaller DAG", expanded_bytes_max / mebibyte);
}

void Macros::define(Setting setting) {
  if (setting.name.starts_with('+')) setting.name.replace(0, 1, "my.");
  // Only a macro's mention of itself is filled in at once.
  Setting& earlier = settings_[setting.name];
  const std::string self = "$(" + setting.name + ")";
  const std::string lower = lower_case(setting.value);
  std::string value;
  std::size_t from = 0;
  for (std::size_t found = lower.find(self); found != std::string::npos; found = lower.find(self, from)) {
    spend(earlier.value.size(), setting.place);
    value += setting.value.substr(from, found - from) + earlier.value;
    from = found + self.size();
  }
  spend(lower.size(), setting.place);
  setting.value.replace(0, from, value);
  earlier = std::move(setting);
}

std::optional<Setting> Macros::take(std::initializer_list<std::string> names) {
  std::optional<Setting> setting = take_late(names);
  if (!setting || !has_late_value(setting->value)) return setting;
  refuse_in(setting->place, "$(RETRY) cannot be carried over in {}; write one value for all tries",
            quote(setting->name));
}

std::optional<Setting> Macros::take_late(std::initializer_list<std::string> names) {
  taken_.insert(names);
  for (const std::string& name : names) {
    const auto found = settings_.find(name);
    if (found == settings_.end()) continue;
    const Setting& raw = found->second;
    Setting setting{name, std::string(trimmed(expand(raw.value, raw.place))), raw.place};
    if (!setting.value.empty()) return setting;
  }
  return std::nullopt;
}

std::string Macros::expand(std::string_view text, const Place& place, std::size_t depth) {
  if (depth > nesting_max) refuse_in(place, "macros stand for each other without end; give one a plain value");
  spend(text.size(), place);
  std::string expanded;
  for (std::size_t dollar = text.find('$'); dollar != std::string_view::npos; dollar = text.find('$')) {
    expanded += text.substr(0, dollar);
    text.remove_prefix(dollar + 1);
    const std::size_t function = text.starts_with('$') ? 1 : variable_name_length(text);
    if (!text.substr(function).starts_with('(')) {
      expanded += '$';
      continue;
    }
    if (function > 0) refuse_in(place, "${}() cannot be carried over; write its value", text.substr(0, function));
    const std::size_t close = closing_parenthesis(text);
    if (close == std::string_view::npos) refuse_in(place, "a '$(' is never closed; close it, or write $(DOLLAR)");
    expanded += value_of(text.substr(1, close - 1), place, depth + 1);
    text.remove_prefix(close + 1);
  }
  return expanded.append(text);
}

std::string Macros::value_of(std::string_view reference, const Place& place, std::size_t depth) {
  const std::size_t colon = reference.find(':');
  const std::string spelling = expand(reference.substr(0, colon), place, depth);
  const std::string name = lower_case(spelling);
  if (name == "dollar") return "$";
  if (has_late_value(name)) refuse_in(place, "$(RETRY) cannot be carried over in a macro's name; let the job choose");
  if (!is_setting_name(name)) return "$(" + expand(reference, place, depth) + ")";
  if (const auto found = settings_.find(name); found != settings_.end()) {
    filled_in_.insert(name);
    return expand(found->second.value, found->second.place.line == 0 ? place : found->second.place, depth);
  }
  // HTCondor adds attributes of its own to those in the file.
  const bool is_attribute = name.starts_with("my.") && colon == std::string_view::npos;
  if (is_attribute || live_macros.find(' ' + name + ' ') != std::string_view::npos) {
    refuse_in(place, "$({}) cannot be carried over; write its value", spelling);
  }
  if (colon != std::string_view::npos) return expand(reference.substr(colon + 1), place, depth);
  remarks_->note("empty, as in HTCondor, since they are not set", "$(" + spelling + ")");
  return "";
}

std::vector<Setting> Macros::untaken() const {
  std::vector<Setting> rest;
  for (const auto& [name, setting] : settings_) {
    if (!taken_.contains(name) && setting.place.line != 0 && !setting.value.empty()) rest.push_back(setting);
  }
  return rest;
}

std::uint32_t count_in(const Setting& setting, std::uint32_t least, std::uint32_t most) {
  const auto count = parse_integer(setting.value);
  if (count && *count >= least && *count <= most) return static_cast<std::uint32_t>(*count);
  refuse_in(setting.place, "{} cannot be carried over as {}; write a whole number from {} to {}", setting.name,
            quote(setting.value), least, most);
}

std::vector<std::string> split_arguments(const Setting& setting) {
  if (setting.value.starts_with('"')) return split_quoted(setting);
  std::vector<std::string> words;
  for (std::string_view rest = setting.value; !rest.empty();) {
    std::string& word = words.emplace_back();
    for (const char character : take_word(rest)) {
      if (character == '"' && !word.ends_with('\\')) {
        refuse_in(setting.place, R"({} has a bare double quote; write \" for one, or put quotes around all of it)",
                  quote(setting.name));
      }
      if (character == '"') word.pop_back();
      word += character;
    }
  }
  return words;
}

std::vector<std::string> split_environment(const Setting& setting) {
  if (setting.value.starts_with('"')) return split_quoted(setting);
  std::vector<std::string> entries = split_at(';', setting.value);
  for (std::string& entry : entries) entry.erase(0, entry.find_first_not_of(white_space));
  return entries;
}

std::vector<std::string> split_files(std::string_view list) {
  std::vector<std::string> files = split_at(',', unquoted(list));
  for (std::string& file : files) file = std::string(trimmed(file));
  return files;
}

}  // namespace artel::task_file

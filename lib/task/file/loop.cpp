#include "lib/task/file/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "lib/base/text.hpp"
#include "lib/task/file/expansion.hpp"
#include "lib/task/file/glob.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/lists.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/sheet.hpp"
#include "lib/task/file/values.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

class LoopReader {
 public:
  LoopReader(const Node& subtask, const Params& params, const SheetReader& sheets, Spec& spec, Rule& rule)
      : subtask_(subtask), params_(params), sheets_(sheets), spec_(spec), rule_(rule) {}

  std::vector<Axis> read(const Entry& entry) {
    for (const Entry& item : as_list(entry)) read_factor(*item.value);
    if (axes_.empty()) refuse_at(entry.key->line, "'foreach' sets no variable; remove it, or write {{i: 1..10}}");
    return std::move(axes_);
  }

 private:
  void read_factor(const Node& node) {
    if (node.kind == Node::Kind::list) refuse_at(node.line, "these values have no variable; write {{x: [a, b]}}");
    if (node.kind == Node::Kind::scalar) at_line(node.line, [&] { read_pattern(node); });
    const Entry* sheet = find_entry(node, "sheet");
    const Entry* by = find_entry(node, "by");
    if (sheet != nullptr &&
        (sheet->value->kind != Node::Kind::scalar || !(by != nullptr || is_sheet(sheet->value->text))))
      sheet = nullptr;  // It is a variable's name.
    for (const Entry& entry : node.entries) {
      if (&entry == sheet) at_line(entry.key->line, [&] { read_rows(*entry.value, by); });
      if (sheet != nullptr && (&entry == sheet || entry.key->text == "by")) continue;
      add_name(entry.key->text, entry.key->line);
      Axis& axis = axes_.emplace_back(Axis{.line = entry.key->line});
      if (const std::vector<Text>* items = params_.items_of(entry.value->text)) {
        axis.source = range_or_values(*items, entry);
      } else if (entry.value->kind == Node::Kind::scalar) {
        axis.source = read_range(entry);
      } else {
        axis.source = read_values(entry);
      }
    }
  }

  void read_pattern(const Node& node) {
    const std::size_t before = names_.size();
    // Only the names matter here, so any value will do for the loop variables that come before.
    const std::vector<std::string> values(before, std::string(unknown_value));
    const Expansion pattern = expand(node.text, {&vars_, names_, values}, Unset::bind);
    for (const Expansion::Wildcard& wildcard : pattern.wildcards) {
      const std::string& name = wildcard.variable;
      if (is_variable_name(name) && std::ranges::find(names_, name) == names_.end()) add_name(name, node.line);
    }
    if (names_.size() == before) {
      if (is_sheet(pattern.text)) return read_rows(node, nullptr);
      refuse(
          "{} sets no new variable; write a pattern like data/${{name}}.txt, a sheet like samples.csv, {{x: [a, b]}} "
          "or {{i: 1..10}}",
          quote(node.text));
    }
    if (find_globstar(pattern)) refuse("a loop cannot go over '**'; write a variable, or a '*/', for each level");
    axes_.push_back({Axis::Pattern{node.text}, names_.size() - before, node.line});
  }

  void read_rows(const Node& node, const Entry* by) {
    const std::string path = normal_path(expand(node.text, {.vars = &vars_, .loop = names_}).text);
    const std::string text = lower_case(all_text_in(subtask_));
    const std::set<std::string_view> used = names_in(text);
    Sheet sheet =
        read_sheet(path, sheets_(path), [&](const std::string& column) { return used.contains(lower_case(column)); });
    if (!sheet.remark.empty()) spec_.remarks.insert(sheet.remark);
    if (by != nullptr) {
      const std::vector<std::size_t> keys = columns_named(*by, sheet);
      sheet = grouped(sheet, keys);
      for (std::size_t column = keys.size(); column < sheet.columns.size(); ++column)
        rule_.lists.push_back(static_cast<std::uint32_t>(names_.size() + column));
    }
    for (const std::string& column : sheet.columns) add_name(as_the_rule_spells(column), node.line);
    axes_.push_back({Axis::Values{std::move(sheet.rows)}, sheet.columns.size(), node.line});
  }

  static std::vector<std::size_t> columns_named(const Entry& by, const Sheet& sheet) {
    std::vector<std::size_t> columns;
    for (const Text& name : read_texts(by)) {
      const std::string variable = variable_for(name.value, sheet.columns.size());
      auto found = std::ranges::find(sheet.columns, variable);
      if (found == sheet.columns.end()) found = std::ranges::find(sheet.columns, lower_case(variable), lower_case);
      if (found == sheet.columns.end()) {
        refuse_at(name.line, "the sheet has no column {}; use one of: {}", quote(name.value),
                  fmt::join(sheet.columns, ", "));
      }
      const auto column = static_cast<std::size_t>(found - sheet.columns.begin());
      if (std::ranges::count(columns, column) == 0) columns.push_back(column);
    }
    return columns;
  }

  /// A column `Sample` sets `$sample`, if only that is used. In a command, the slip would pass without a word.
  std::string as_the_rule_spells(const std::string& column) const {
    const std::string text = all_text_in(subtask_);
    std::string spelling = column;
    for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$', at + 1)) {
      const std::string_view rest = std::string_view(text).substr(at + (text.compare(at, 2, "${") == 0 ? 2 : 1));
      const std::string_view name = rest.substr(0, variable_name_length(rest));
      if (name == column) return column;
      const bool is_taken = vars_.contains(name) || is_system_variable(name) || std::ranges::count(names_, name) > 0;
      if (!is_taken && lower_case(name) == lower_case(column)) spelling = name;
    }
    return spelling;
  }

  static Axis::Range split_range(std::string_view text) {
    const auto take = [&text] {
      const std::string_view part = take_bytes(text, text.find(".."));
      take_bytes(text, 2);
      return std::string(trimmed(part));
    };
    return {take(), take(), std::string(trimmed(text))};  // Braces evaluate in order.
  }

  static Axis::Range read_range(const Entry& entry) {
    const std::string& text = read_text(entry);
    if (text.find("..") == std::string::npos) {
      refuse_at(entry.key->line,
                "{} is neither a range nor a list; write 1..10, [a, b], or the name of a list under 'params'",
                quote(text));
    }
    return split_range(text);
  }

  static Axis::Values read_values(const Entry& entry) {
    const std::vector<Text> items = read_texts(entry);
    if (items.size() == 1 && entry.value->entries.front().value->is_plain &&
        items.front().value.find("..") != std::string::npos) {
      refuse_at(entry.key->line,
                "a range takes no brackets; drop them, or put quotes around {} to keep it as one value",
                quote(items.front().value));
    }
    return values_among(items, entry);
  }

  static decltype(Axis::source) range_or_values(const std::vector<Text>& items, const Entry& entry) {
    const std::string_view only = items.size() == 1 ? items.front().value : std::string_view();
    const std::size_t dots = only.find("..");
    if (dots == std::string_view::npos || !parse_integer(only.substr(0, dots))) return values_among(items, entry);
    return split_range(only);
  }

  static Axis::Values values_among(const std::vector<Text>& items, const Entry& entry) {
    Axis::Values list;
    std::unordered_set<std::string_view> seen;
    for (const Text& item : items) {
      if (!seen.insert(item.value).second) {
        refuse_at(item.line, "{} takes the value {} twice; remove one", entry.key->text, quote(item.value));
      }
      list.rows.push_back({item.value});
    }
    return list;
  }

  void add_name(const std::string& name, std::size_t line) {
    check_variable_name(name, line, Purpose::variable);
    if (vars_.contains(name) || std::ranges::find(names_, name) != names_.end()) {
      refuse_at(line, "the variable {} is already set; give the loop's another name", quote(name));
    }
    if (names_.size() == loop_variables_max) {
      refuse_at(line, "'foreach' sets over {} variables; move some to 'vars'", loop_variables_max);
    }
    names_.push_back(name);
  }

  const Node& subtask_;
  const Params& params_;
  const SheetReader& sheets_;
  Spec& spec_;
  Rule& rule_;
  const Vars& vars_ = spec_.vars;
  std::vector<std::string>& names_ = rule_.loop;
  std::vector<Axis> axes_;
};

}  // namespace

std::vector<Axis> read_loop(const Entry& entry, const Node& subtask, const Params& params, const SheetReader& sheets,
                            Spec& spec, Rule& rule) {
  return LoopReader(subtask, params, sheets, spec, rule).read(entry);
}

}  // namespace artel::task_file

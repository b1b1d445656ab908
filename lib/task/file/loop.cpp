#include "lib/task/file/loop.hpp"

#include <algorithm>
#include <unordered_set>

#include "lib/task/file/expansion.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/values.hpp"

namespace artel::task_file {
namespace {

class LoopReader {
 public:
  LoopReader(const Vars& vars, std::vector<std::string>& names) : vars_(vars), names_(names) {}

  std::vector<Axis> read(const Entry& entry) {
    if (entry.value->kind == Node::Kind::list) {
      for (const Entry& item : entry.value->entries) read_factor(*item.value);
    } else {
      read_factor(*entry.value);
    }
    if (axes_.empty()) refuse_at(entry.key->line, "'foreach' sets no variable; remove it, or write {{i: 1..10}}");
    return std::move(axes_);
  }

 private:
  void read_factor(const Node& node) {
    if (node.kind == Node::Kind::list) refuse_at(node.line, "these values have no variable; write {{x: [a, b]}}");
    if (node.kind == Node::Kind::scalar) at_line(node.line, [&] { read_pattern(node); });
    for (const Entry& entry : node.entries) {
      add_name(entry.key->text, entry.key->line);
      Axis& axis = axes_.emplace_back(Axis{.line = entry.key->line});
      if (entry.value->kind == Node::Kind::scalar) {
        axis.source = read_range(entry);
      } else {
        axis.source = read_values(entry);
      }
    }
  }

  void read_pattern(const Node& node) {
    const std::size_t before = names_.size();
    // Only the names matter here, so any value will do for the loop variables that come before.
    const std::vector<std::string> values(before, "1");
    const Expansion pattern = expand(node.text, {&vars_, names_, values}, Unset::bind);
    for (const Expansion::Wildcard& wildcard : pattern.wildcards) {
      const std::string& name = wildcard.variable;
      if (!name.empty() && std::ranges::find(names_, name) == names_.end()) add_name(name, node.line);
    }
    if (names_.size() == before) {
      refuse("{} sets no new variable; write a pattern like data/${{name}}.txt, {{x: [a, b]}} or {{i: 1..10}}",
             quote(node.text));
    }
    axes_.push_back({Axis::Pattern{node.text}, names_.size() - before, node.line});
  }

  static Axis::Range read_range(const Entry& entry) {
    const std::string& text = read_text(entry);
    const std::size_t dots = text.find("..");
    if (dots == std::string::npos) {
      refuse_at(entry.key->line, "{} is neither a range nor a list; write 1..10 or [a, b]", quote(text));
    }
    const auto trimmed = [](std::string end) {
      end.erase(end.find_last_not_of(' ') + 1);
      return end.erase(0, end.find_first_not_of(' '));
    };
    return {trimmed(text.substr(0, dots)), trimmed(text.substr(dots + 2))};
  }

  static Axis::Values read_values(const Entry& entry) {
    Axis::Values list;
    const std::vector<Text> items = read_texts(entry);
    if (items.size() == 1 && entry.value->entries.front().value->is_plain &&
        items.front().value.find("..") != std::string::npos) {
      refuse_at(entry.key->line,
                "a range takes no brackets; drop them, or put quotes around {} to keep it as one value",
                quote(items.front().value));
    }
    std::unordered_set<std::string_view> seen;
    for (const Text& item : items) {
      if (!seen.insert(item.value).second) {
        refuse_at(item.line, "{} takes the value {} twice; remove one", entry.key->text, quote(item.value));
      }
      list.values.push_back(item.value);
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

  const Vars& vars_;
  std::vector<std::string>& names_;
  std::vector<Axis> axes_;
};

}  // namespace

std::vector<Axis> read_loop(const Entry& entry, const Vars& vars, std::vector<std::string>& names) {
  return LoopReader(vars, names).read(entry);
}

}  // namespace artel::task_file

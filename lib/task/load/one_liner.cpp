#include "lib/task/load/one_liner.hpp"

#include <algorithm>
#include <ranges>

#include "lib/task/file/expansion.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

/// Builds the tree that YAML would have given.
class Tree {
 public:
  const Node* text(std::string_view text) { return &nodes_.emplace_back(Node{.text = std::string(text)}); }

  template <class NodeOf>
  const Node* list(const std::vector<std::string>& items, NodeOf node_of) {
    Node& node = nodes_.emplace_back(Node{.kind = Node::Kind::list});
    for (const std::string& item : items) node.entries.push_back({nullptr, node_of(item)});
    return &node;
  }

  const Node* texts(const std::vector<std::string>& items) {
    return list(items, [this](std::string_view item) { return text(item); });
  }

  const Node* map(const std::vector<std::pair<std::string_view, const Node*>>& entries) {
    Node& node = nodes_.emplace_back(Node{.kind = Node::Kind::map});
    for (const auto& [key, value] : entries) {
      if (value != nullptr) node.entries.push_back({text(key), value});
    }
    return &node;
  }

 private:
  std::deque<Node> nodes_;
};

/// `i=1..9`, `x=a,b`, a pattern or a sheet.
const Node* factor_of(std::string_view each, Tree& tree) {
  const std::size_t equals = each.find('=');
  if (equals == std::string_view::npos || each.substr(0, equals).find_first_of("/$") != std::string_view::npos) {
    return tree.text(each);
  }
  const std::string_view name = each.substr(0, equals);
  const std::string_view values = each.substr(equals + 1);
  if (values.find("..") != std::string_view::npos && values.find_first_of(",/") == std::string_view::npos) {
    return tree.map({{name, tree.text(values)}});
  }
  std::vector<std::string> items;
  for (const auto item : std::views::split(values, ',')) items.emplace_back(item.begin(), item.end());
  if (items.empty() || std::ranges::any_of(items, &std::string::empty)) {
    refuse("--each {} has an empty value; write it like i=1..10 or x=a,b", quote(each));
  }
  return tree.map({{name, tree.texts(items)}});
}

/// One word for the shell, in which only the loop's variables are live.
std::string shell_word(std::string_view argument, const std::vector<std::string>& loop) {
  std::string word;
  std::string text;
  while (!argument.empty()) {
    if (const auto [name, length] = reference_at(argument); std::ranges::count(loop, name) > 0) {
      word += shell_quoted(std::exchange(text, {})) + fmt::format("\"${{{}}}\"", name);
      argument.remove_prefix(length);
    } else {
      text += argument.front();
      argument.remove_prefix(1);
    }
  }
  word += shell_quoted(text);
  return word.empty() ? "''" : word;
}

std::string name_for(const std::string& program) {
  const std::string name = std::filesystem::path(program).filename();
  return is_fit_name(name) ? name : "command";
}

}  // namespace

Spec read_one_liner(const OneLiner& line, const SheetReader& sheets) {
  Tree tree;
  const Node* factors = tree.list(line.each, [&](std::string_view each) { return factor_of(each, tree); });
  const std::string& program = line.command.front();
  std::vector<std::string> inputs = line.inputs;
  if (program.starts_with("./")) inputs.push_back(program);

  // The loop's variables are known only once it is read, and a sheet spells its columns as the command does.
  std::string typed = "exec";
  for (const std::string& argument : line.command) typed += ' ' + argument;
  const Node* keys = tree.map({{"run", tree.text(typed)},
                               {"foreach", line.each.empty() ? nullptr : factors},
                               {"inputs", tree.texts(inputs)},
                               {"outputs", tree.texts(line.outputs)}});
  const std::string name = name_for(program);
  Spec spec = read_spec(*tree.map({{"subtasks", tree.map({{name, keys}})}}), name, {}, sheets);

  // With `exec`, the first word is a program, and never one of the shell's own words.
  Rule& rule = spec.header.rules.front();
  rule.run = "exec --";
  for (const std::string& argument : line.command) rule.run += ' ' + shell_word(argument, rule.loop);
  if (rule.run.size() > text_bytes_max) refuse("the command is over {} bytes; put it in a script", text_bytes_max);
  return spec;
}

}  // namespace artel::task_file

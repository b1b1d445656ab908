#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/task/file/values.hpp"

namespace artel::task_file {

/// The overrides in a file for `--params`. No text holds a NUL, so a list is given with one before each item and after
/// the last. Throws Mistake.
std::vector<Variable> read_overrides(const Node& root);

/// A task's `params`: variables that may be lists, and that reach only the commands that name them. Every method may
/// throw Mistake.
class Params {
 public:
  Params() = default;
  explicit Params(const Entry& entry);

  bool has(std::string_view name) const { return params_.contains(name); }
  std::vector<std::string> names() const;
  void apply_override(const Variable& given);
  /// A list has blanks between its items.
  void add_to(Vars& vars) const;

  /// The items of the param that the text is a reference to, or else null. One that is no list has one item.
  const std::vector<Text>* items_of(std::string_view text) const;
  void refuse_lists_in(const std::vector<Text>& paths) const;

  /// Fills them into the values.
  void fill_in(std::vector<Variable>& env) const;
  /// Fills them into its `env`, and adds those that this or its command names.
  void give_to(Rule& rule) const;

 private:
  struct Param {
    std::vector<Text> items;
    bool is_list = false;
    std::size_t line = 0;

    std::string text() const;
  };

  std::map<std::string, Param, std::less<>> params_;
};

}  // namespace artel::task_file

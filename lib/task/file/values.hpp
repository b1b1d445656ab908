#pragma once

#include <span>

#include "lib/task/file/spec.hpp"

// Readers for the kinds of value that a task file holds. Each takes a key with its value, and throws Mistake.
namespace artel::task_file {

using Entry = Node::Entry;

/// A map whose keys come from a fixed set.
class Keys {
 public:
  Keys(const Node& map, std::span<const std::string_view> known, std::string_view owner);
  /// Null if the key is absent, or has no value.
  const Entry* find(std::string_view key) const;

 private:
  const Node& map_;
};

Keys keys_of_task(const Node& root);

/// `example` shows the form in the message. A null value is an empty map.
const Node& read_map(const Entry& entry, std::string_view example);
const std::string& read_text(const Entry& entry);
/// A list, or a single item with no brackets.
std::vector<Text> read_texts(const Entry& entry);

/// Not empty, not too long, and on one line.
void check_name(const std::string& name, std::size_t line);

/// Names that a shell sets for itself, or that change how commands are found and read.
bool is_system_variable(std::string_view name);

/// `env` may set what shells and programs read. A variable that did so by accident would break every command.
enum class Purpose : std::uint8_t { variable, environment };
void check_variable_name(const std::string& name, std::size_t line, Purpose purpose);
std::vector<Variable> read_variables(const Entry& entry, Purpose purpose);

// These fill in variables first.
std::int64_t read_integer(const Entry& entry, const Scope& scope, std::int64_t least, std::int64_t most);
std::uint32_t read_count(const Entry& entry, const Scope& scope, std::uint32_t least, std::uint32_t most);
double read_amount(const Entry& entry, const Scope& scope);
/// `0.001`, `1e-3` or `0.1%`, within the limits of `verify`.
double read_chance(const Entry& entry, const Scope& scope);
Duration read_duration(const Entry& entry, const Scope& scope, Duration least);
bool read_flag(const Entry& entry, const Scope& scope);
Resources read_resources(const Keys& keys, const Scope& scope);
/// One size, or several that rise.
std::vector<std::uint64_t> read_sizes(const Entry& entry, const Scope& scope);

}  // namespace artel::task_file

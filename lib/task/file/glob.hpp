#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/task/file/expansion.hpp"
#include "lib/task/task.hpp"

namespace artel::task_file {

struct Token {
  enum class Kind : std::uint8_t {
    text,
    one_of,   // One character from the set in `text`, where `a-z` is a range.
    none_of,  // One character outside it. `?` has an empty set.
    any,      // `*`; or, if `text` names a variable to bind, at least one character.
  };
  Kind kind = Kind::text;
  std::string text;

  std::string_view literal() const { return kind == Kind::text ? text : std::string_view(); }
};

/// Matches one part of a path. As in the shell, only a typed dot matches a leading one.
struct NamePattern {
  std::vector<Token> tokens;  // At least one, and never two texts in a row.

  bool is_literal() const { return tokens.size() == 1 && tokens.front().kind == Token::Kind::text; }
  bool sees_hidden() const { return tokens.front().kind == Token::Kind::text && tokens.front().text.starts_with('.'); }
  /// If `bound` is given, a variable that it holds matches only that value, and the others are added to it. Where a
  /// name can be split in several ways, earlier variables take as much as they can.
  bool matches(std::string_view name, std::vector<Variable>* bound = nullptr) const;
};

enum class Brackets : std::uint8_t { literal, sets };

struct Glob {
  std::vector<NamePattern> parts;
  bool wants_directory = false;

  /// Throws Mistake.
  static Glob parse(const Expansion& expansion, Brackets brackets);

  /// Whether the first parts match all the parts of `path`.
  bool starts_like(std::string_view path, std::vector<Variable>* bound = nullptr) const;
  /// Whether it might match something inside the directory.
  bool reaches_into(std::string_view directory) const;
  /// It matches the path, a folder that the path lies in, or something in the directory that the path is.
  bool covers(std::string_view path) const;
};

/// How many folders a `**` may stand for.
inline constexpr std::size_t globstar_levels_max = 32;

/// The place of the first `**` that is a whole part of the path.
std::optional<std::size_t> find_globstar(const Expansion& path);
/// All before its `**`, and so many `*/`.
Expansion folders_below(const Expansion& path, std::size_t levels);
/// With so many `*/` in place of its `**/`. A closing `**` is a `*`, since that takes in whole folders.
Expansion with_levels(const Expansion& path, std::size_t levels);
/// Every way to read it: with brackets as text or as sets, and with a `**` at each depth. Throws Mistake.
std::vector<Glob> globs_for(const Expansion& path);

/// How many parts a normal path has.
std::size_t depth_of(std::string_view path);

/// Removes the first part of a path, with its slash, and returns it without.
std::string_view take_part(std::string_view& path);

}  // namespace artel::task_file

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/task/file/glob.hpp"
#include "lib/task/file/spec.hpp"

namespace artel::task_file {

/// A path of the task file that stands for other files in each round of a loop.
class RoundPattern {
 public:
  /// Of the scope's values, those that are unknown may be anything. `variable` counts the rounds, or is empty.
  RoundPattern(const std::string& text, const Scope& scope, const std::string& variable);

  /// Whether it might stand for this file, or for a part or the whole of this directory, in that round or a later one.
  /// With no round, whether it might however late. It may say so too often, but never too seldom.
  bool reaches(std::string_view path, std::optional<std::int64_t> from) const;

  /// The same, for any round at all.
  bool ever_reaches(std::string_view path) const {
    return matches(path, [](const Term&, std::int64_t) { return true; });
  }

 private:
  /// An expression in the path whose number never falls from one round to the next.
  struct Term {
    std::string token;
    std::string text;
    bool has_its_name_alone = false;  // No other wildcard could have taken a part of its number.
  };

  bool matches(std::string_view path, const std::function<bool(const Term&, std::int64_t)>& allows) const;
  std::optional<std::int64_t> value_in(const std::string& text, std::int64_t round) const;
  bool never_falls(const std::string& text, const Scope& scope) const;

  const Vars* vars_;
  std::vector<std::string> names_;
  std::vector<std::string> values_;
  std::string variable_;
  std::vector<Glob> globs_;  // With brackets taken in either way.
  std::vector<Term> terms_;
};

/// What the subtasks that a task's loops have yet to give might read, and what their rounds might make. It is judged
/// from the task file alone, so that it holds however many rounds have been forgotten. Throws Mistake.
class RoundPatterns {
 public:
  RoundPatterns(const Spec& spec, std::span<const std::string> last_rounds);

  /// By a round of the open loop from this one on, or by what follows it. With no round, however late.
  bool may_be_read(std::string_view path, std::optional<std::int64_t> from) const;

  /// Some round of a loop has an input like it, or something that follows a loop. It is then no result by default...
  bool is_like_an_input(std::string_view path) const;

  /// ...unless it is what a loop has come to: the round after its last would have read it, and nothing else does.
  bool is_final_state(std::string_view path, Round made_in) const;

  bool may_be_made(std::string_view path) const;

 private:
  struct Input {
    RoundPattern pattern;
    std::optional<std::size_t> loop;  // That it is in.
    std::optional<RoundPattern> now;  // With the last rounds that are known filled in.
    bool is_to_come = false;
    bool is_result = false;
  };
  struct Output {
    RoundPattern pattern;
    std::int64_t first_round = 0;
  };

  void add_input(const Spec& spec, const Text& text, std::span<const std::string> names, const Rule* rule);

  std::vector<std::string> last_rounds_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
};

}  // namespace artel::task_file

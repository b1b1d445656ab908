#include "lib/task/file/round_patterns.hpp"

#include <algorithm>

#include "lib/task/file/absolute_paths.hpp"
#include "lib/task/file/expansion.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/until.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

std::size_t count_word(std::string_view text, std::string_view word) {
  std::size_t count = 0;
  while (!text.empty()) {
    if (take_bytes(text, std::max<std::size_t>(variable_name_length(text), 1)) == word) ++count;
  }
  return count;
}

std::size_t wildcards_in(const NamePattern& name) {
  return name.tokens.size() -
         static_cast<std::size_t>(std::ranges::count(name.tokens, Token::Kind::text, &Token::kind));
}

}  // namespace

RoundPattern::RoundPattern(const std::string& text, const Scope& scope, const std::string& variable)
    : vars_(scope.vars),
      names_(scope.loop.begin(), scope.loop.end()),
      values_(scope.values.begin(), scope.values.end()),
      variable_(variable) {
  Expansion path = expand(text, scope);
  for (Expansion::Wildcard& wildcard : path.wildcards) {
    const std::string term = is_variable_name(wildcard.variable) ? '$' + wildcard.variable : wildcard.variable;
    wildcard.variable.clear();
    if (!never_falls(term, scope)) continue;
    wildcard.variable = std::to_string(terms_.size());
    terms_.push_back({wildcard.variable, term});
  }
  globs_ = globs_for(path);
  for (const NamePattern& name : globs_.back().parts) {
    for (Term& term : terms_) {
      const auto is_it = [&term](const Token& token) {
        return token.kind == Token::Kind::any && token.text == term.token;
      };
      term.has_its_name_alone |= wildcards_in(name) == 1 && std::ranges::any_of(name.tokens, is_it);
    }
  }
}

/// With `+ - * /` and the variable in one place, it goes only one way.
bool RoundPattern::never_falls(const std::string& text, const Scope& scope) const {
  if (variable_.empty() || count_word(text, variable_) != 1) return false;
  if (text.find_first_of("%?<>=&|") != std::string::npos || text.find("**") != std::string::npos) return false;
  for (std::size_t index = 0; index < scope.values.size(); ++index) {
    if (scope.values[index] == unknown_value && names_[index] != variable_ && count_word(text, names_[index]) > 0)
      return false;
  }
  const std::optional<std::int64_t> early = value_in(text, 0);
  return early && value_in(text, round_number_max / 1000) > early;
}

std::optional<std::int64_t> RoundPattern::value_in(const std::string& text, std::int64_t round) const try {
  std::vector<std::string> values = values_;
  values[static_cast<std::size_t>(std::ranges::find(names_, variable_) - names_.begin())] = std::to_string(round);
  return parse_integer(expand(text, {vars_, names_, values}).text);
} catch (const Mistake&) {
  return std::nullopt;
}

bool RoundPattern::reaches(std::string_view path, std::optional<std::int64_t> from) const {
  return matches(path,
                 [&](const Term& term, std::int64_t number) { return from && number >= value_in(term.text, *from); });
}

bool RoundPattern::matches(std::string_view path, const std::function<bool(const Term&, std::int64_t)>& allows) const {
  return std::ranges::any_of(globs_, [&](const Glob& glob) {
    if (depth_of(path) < glob.parts.size() && !path.ends_with('/')) return false;
    std::vector<Variable> bound;
    std::string_view rest = path;
    for (const NamePattern& name : glob.parts) {
      if (!rest.empty() && !name.matches(take_part(rest), name.is_literal() ? nullptr : &bound)) return false;
    }
    return std::ranges::all_of(bound, [&](const Variable& binding) {
      const Term& term = *std::ranges::find(terms_, binding.name, &Term::token);
      const std::optional<std::int64_t> number = parse_integer(binding.value);
      return number ? allows(term, *number) : !term.has_its_name_alone;
    });
  });
}

RoundPatterns::RoundPatterns(const Spec& spec, std::span<const std::string> last_rounds)
    : last_rounds_(last_rounds.begin(), last_rounds.end()) {
  if (spec.header.loops.empty()) return;
  for (const RuleId id : spec.rules.ids()) {
    const Rule& rule = spec.header.rules[id];
    const RuleSpec& paths = spec.rules[id];
    if (!rule.is_in_loop && rule.stage == 0) continue;
    for (const Text& input : paths.inputs) add_input(spec, input, rule.loop, &rule);
    for (const Axis& axis : paths.axes) {
      if (const auto* pattern = std::get_if<Axis::Pattern>(&axis.source))
        add_input(spec, {pattern->path, axis.line}, rule.loop, &rule);
    }
    if (!rule.is_in_loop) continue;
    const std::vector<std::string> unknown(rule.loop.size(), std::string(unknown_value));
    const auto bounds = bounds_of_rounds(spec, id);
    for (const Text& output : paths.outputs) {
      at_line(output.line, [&] {
        outputs_.push_back(
            {{output.value, {&spec.vars, rule.loop, unknown}, paths.round_variable}, bounds ? bounds->first : 0});
      });
    }
  }
  std::vector<std::string> variables;
  for (const UntilLoop& loop : spec.header.loops) variables.push_back(loop.variable);
  for (const Text& result : spec.results.value_or(std::vector<Text>())) add_input(spec, result, variables, nullptr);
  for (const Text& kept : spec.keep) add_input(spec, kept, {}, nullptr);
}

void RoundPatterns::add_input(const Spec& spec, const Text& text, std::span<const std::string> names,
                              const Rule* rule) {
  const std::vector<UntilLoop>& loops = spec.header.loops;
  const std::size_t open = last_rounds_.size();
  const std::vector<std::string> unknown(names.size(), std::string(unknown_value));
  std::vector<std::string> known = unknown;
  std::string variable;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::size_t loop = loop_named(spec.header, names[index]);
    if (loop < loops.size() && task_file::names_in(text.value).contains(names[index])) variable = names[index];
    if (loop < open) known[index] = last_rounds_[loop];
  }
  at_line(text.line, [&] {
    if (rule != nullptr && is_absolute(expand(text.value, {&spec.vars, names, unknown}, Unset::bind))) return;
    Input input{
        {text.value, {&spec.vars, names, unknown}, variable}, std::nullopt, std::nullopt, true, rule == nullptr};
    if (rule != nullptr && rule->is_in_loop) input.loop = rule->stage;
    if (rule != nullptr) input.is_to_come = rule->stage + (rule->is_in_loop ? 1 : 0) > open;
    const bool counts_open_rounds = open < loops.size() && std::ranges::count(names, loops[open].variable) > 0;
    if (!input.loop || input.is_to_come)
      input.now.emplace(text.value, Scope{&spec.vars, names, known}, counts_open_rounds ? loops[open].variable : "");
    inputs_.push_back(std::move(input));
  });
}

bool RoundPatterns::may_be_read(std::string_view path, std::optional<std::int64_t> from) const {
  return std::ranges::any_of(inputs_,
                             [&](const Input& input) { return input.is_to_come && input.now->reaches(path, from); });
}

bool RoundPatterns::is_like_an_input(std::string_view path) const {
  return std::ranges::any_of(inputs_,
                             [&](const Input& input) { return !input.is_result && input.pattern.ever_reaches(path); });
}

bool RoundPatterns::is_final_state(std::string_view path, Round made_in) const {
  const std::size_t loop = loop_of(made_in);
  if (made_in == Round{} || loop >= last_rounds_.size()) return false;
  const std::int64_t next = parse_integer(last_rounds_[loop]).value_or(0) + 1;
  const auto carries_it_on = [&](const Input& input) {
    return input.loop == loop && input.pattern.reaches(path, next);
  };
  const auto reads_it_later = [&](const Input& input) {
    return input.loop != loop && input.now && input.now->ever_reaches(path);
  };
  return std::ranges::any_of(inputs_, carries_it_on) && std::ranges::none_of(inputs_, reads_it_later);
}

bool RoundPatterns::may_be_made(std::string_view path) const {
  return !path.ends_with('/') && std::ranges::any_of(outputs_, [&](const Output& output) {
    return output.pattern.reaches(path, output.first_round);
  });
}

}  // namespace artel::task_file

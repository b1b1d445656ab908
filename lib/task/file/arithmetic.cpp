#include "lib/task/file/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "lib/task/file/expansion.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

using Integer = std::int64_t;
using Result = std::optional<Integer>;  // None where 64 bits cannot hold it.

Result add(Integer a, Integer b) { return __builtin_add_overflow(a, b, &a) ? Result() : a; }
Result subtract(Integer a, Integer b) { return __builtin_sub_overflow(a, b, &a) ? Result() : a; }
Result multiply(Integer a, Integer b) { return __builtin_mul_overflow(a, b, &a) ? Result() : a; }
Result divide(Integer a, Integer b) { return b == -1 ? subtract(0, a) : a / b; }
Result modulo(Integer a, Integer b) { return b == -1 ? 0 : a % b; }

Result power(Integer base, Integer exponent) {
  if (exponent < 0) return std::nullopt;
  // Past 64, only 0, 1 and -1 fit, and for them only the parity matters.
  Result result = 1;
  for (Integer i = std::min(exponent, 64 + (exponent % 2)); i > 0 && result; --i) result = multiply(*result, base);
  return result;
}

template <class Function>
Result exact(Integer a, Integer b) {
  return Function()(a, b);
}

struct Operator {
  std::string_view symbol;
  int precedence;
  Result (*apply)(Integer, Integer);
};

// A symbol comes before those that it starts with.
constexpr std::array<Operator, 14> operators{{
    {"**", 7, power},
    {"*", 6, multiply},
    {"/", 6, divide},
    {"%", 6, modulo},
    {"+", 5, add},
    {"-", 5, subtract},
    {"<=", 4, exact<std::less_equal<>>},
    {">=", 4, exact<std::greater_equal<>>},
    {"<", 4, exact<std::less<>>},
    {">", 4, exact<std::greater<>>},
    {"==", 3, exact<std::equal_to<>>},
    {"!=", 3, exact<std::not_equal_to<>>},
    {"&&", 2, exact<std::logical_and<>>},
    {"||", 1, exact<std::logical_or<>>},
}};

constexpr int precedence_of_equality = 3;

Result truth_of(std::string_view text) {
  const std::string lower = lower_case(text);
  if (lower == "true" || lower == "yes") return 1;
  return lower == "false" || lower == "no" ? Result(0) : std::nullopt;
}

bool are_equal(const std::string& one, const std::string& other) {
  if (parse_integer(one) && parse_integer(other)) return parse_integer(one) == parse_integer(other);
  if (parse_number(one) && parse_number(other)) return parse_number(one) == parse_number(other);
  const auto truth = [](const std::string& text) { return truth_of(text) ? truth_of(text) : parse_integer(text); };
  return one == other || (truth(one) && truth(one) == truth(other));
}

class Evaluator {
 public:
  Evaluator(std::string_view expression, const Scope& scope, bool is_condition = false)
      : whole_(expression), rest_(expression), scope_(scope), is_condition_(is_condition) {}

  Integer run() {
    const Integer value = choice({});
    if (!rest().empty()) refuse_syntax();
    return value;
  }

 private:
  struct Place {
    std::size_t depth = 0;
    bool is_taken = true;  // False in the branch that a condition skips, where nothing is computed.

    Place inside(bool taken = true) const { return {depth + 1, is_taken && taken}; }
  };

  Integer choice(Place place) {
    const Integer condition = binary(place, 0);
    if (!accept("?")) return condition;
    const Integer if_true = choice(place.inside(condition != 0));
    expect(":");
    const Integer if_false = choice(place.inside(condition == 0));
    return condition != 0 ? if_true : if_false;
  }

  Integer binary(Place place, int weakest) {
    const Result comparison = is_condition_ && weakest <= precedence_of_equality ? compare_values() : std::nullopt;
    Integer left = comparison ? *comparison : operand(place);
    while (true) {
      const Operator* next = next_operator();
      if (next == nullptr || next->precedence < weakest) return left;
      expect(next->symbol);
      const bool is_settled = next->symbol == (left == 0 ? "&&" : "||");
      const Integer right = binary(place.inside(!is_settled), next->precedence + (next->apply == power ? 0 : 1));
      if (!place.is_taken) continue;
      if (right == 0 && (next->apply == divide || next->apply == modulo)) {
        refuse("{} divides by zero; check its variables", shown());
      }
      left = checked(next->apply(left, right));
    }
  }

  struct Side {
    std::string text;
    bool is_bare_word = false;
  };

  /// Takes nothing, unless a lone value stands on each side of a comparison, and for an order both are numbers.
  Result compare_values() {
    const std::string_view start = rest_;
    const std::optional<Side> left = side();
    const Operator* comparison = left ? next_operator() : nullptr;
    const bool is_equality = comparison != nullptr && comparison->precedence == precedence_of_equality;
    const bool is_order = comparison != nullptr && comparison->precedence == precedence_of_equality + 1;
    const std::optional<Side> right = (is_equality || is_order) && accept(comparison->symbol) ? side() : std::nullopt;
    if (left && right && (rest().empty() || std::string_view("&|)?:").find(rest_.front()) != std::string_view::npos)) {
      if (left->is_bare_word && right->is_bare_word) scope_.value_of(left->text);  // One of them is misspelt.
      if (are_equal(left->text, right->text)) return comparison->apply(0, 0);
      if (is_equality) return comparison->apply(0, 1);
      const auto [one, other] = std::pair(parse_number(left->text), parse_number(right->text));
      if (one && other && one != other) return comparison->apply(one < other ? -1 : 1, 0);
    }
    rest_ = start;
    return std::nullopt;
  }

  const Operator* next_operator() {
    const auto* next = std::ranges::find_if(operators, [&](const Operator& o) { return rest().starts_with(o.symbol); });
    return next == operators.end() ? nullptr : next;
  }

  /// As in other languages.
  void refuse_foreign_operators() const {
    for (const auto& [typed, advice] : {std::pair{" = ", "write =="},
                                        {" and ", "write &&"},
                                        {" or ", "write ||"},
                                        {" in ", "join comparisons with ||"},
                                        {"not ", "write !"}}) {
      if (whole_.find(typed) != std::string_view::npos)
        refuse("cannot read {}, since conditions have no {}; {}", shown(), quote(trimmed(typed)), advice);
    }
  }

  std::optional<Side> side() {
    if (rest().starts_with('\'') || rest_.starts_with('"')) {
      const std::size_t close = rest_.find(rest_.front(), 1);
      if (close == std::string_view::npos) refuse("{} has a quote that is never closed; close it", shown());
      const std::string_view quoted = take(close + 1);
      const std::string_view text = quoted.substr(1, close - 1);
      return Side{quoted.starts_with('"') ? expand(text, scope_).text : std::string(text)};
    }
    if (const Reference reference = reference_at(rest_); !reference.name.empty()) {
      take(reference.length);
      return Side{scope_.value_of(reference.name)};
    }
    const auto belongs = [](char c) {
      return is_word_character(c) || c == '.' || static_cast<unsigned char>(c) >= 0x80;
    };
    const std::string_view word =
        take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, belongs) - rest_.begin()));
    if (word.empty()) return std::nullopt;
    const std::string* value = scope_.find(word);
    return value != nullptr ? Side{*value} : Side{std::string(word), is_variable_name(word)};
  }

  Integer operand(Place place) {
    if (place.depth > nesting_max) refuse("{} nests over {} deep; simplify it", shown(), nesting_max);
    if (accept("-")) return checked(subtract(0, operand(place.inside())));
    if (is_condition_ && accept("!")) return operand(place.inside()) == 0 ? 1 : 0;
    if (accept("+")) return operand(place.inside());
    if (accept("(") || (rest().starts_with("$((") && accept("$("))) {
      const Integer value = choice(place.inside());
      expect(")");
      return value;
    }
    if (accept("${")) {
      const Integer value = variable(place);
      expect("}");
      return value;
    }
    const std::size_t digits = std::min(rest().find_first_not_of("0123456789"), rest_.size());
    if (digits > 0) return checked(parse_integer(take(digits)));
    accept("$");
    return variable(place);
  }

  Integer variable(Place place) {
    const std::string_view name = take(variable_name_length(rest_));
    if (name.empty()) refuse_syntax();
    if (is_condition_ && scope_.find(name) == nullptr && truth_of(name)) return truth_of(name).value_or(0);
    const std::string& text = scope_.value_of(name);
    const Result value = is_condition_ && truth_of(text) ? truth_of(text) : parse_integer(text);
    if (!value && is_condition_) {
      if (!place.is_taken) return 0;
      refuse_foreign_operators();
      refuse("{0} needs a whole number, and {1} is {2}; compare text in quotes, as in ${1} == 'a-b' or ${1} != ''",
             shown(), name, quote(text));
    }
    if (!value) refuse("{} needs a number, and {} is {}; give it a whole number", shown(), name, quote(text));
    return *value;
  }

  Integer checked(Result result) const {
    if (!result) refuse("{} is not a whole number that fits in 64 bits; use smaller numbers", shown());
    return *result;
  }

  std::string_view rest() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_;
  }

  std::string_view take(std::size_t bytes) { return take_bytes(rest_, bytes); }
  bool accept(std::string_view symbol) { return rest().starts_with(symbol) && !take(symbol.size()).empty(); }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) refuse_syntax();
  }

  [[noreturn]] void refuse_syntax() const {
    if (is_condition_) refuse_foreign_operators();
    refuse("cannot read {} at {}; use whole numbers, variables, ( ) + - * / % **, comparisons and ?:{}", shown(),
           rest_.empty() ? "its end" : quote(rest_), is_condition_ ? ", with == != && || ! for the rest" : "");
  }

  std::string shown() const { return quote(is_condition_ ? std::string(whole_) : fmt::format("$(({}))", whole_)); }

  std::string_view whole_;
  std::string_view rest_;
  const Scope& scope_;
  bool is_condition_;
};

}  // namespace

std::int64_t evaluate(std::string_view expression, const Scope& scope) { return Evaluator(expression, scope).run(); }

bool holds(std::string_view condition, const Scope& scope) {
  return Evaluator(trimmed(condition), scope, true).run() != 0;
}

bool may_use(std::string_view condition, std::string_view variable) {
  return mentions(fmt::format("$(({}))", condition), variable);
}

void refuse_increment(std::string_view text) {
  for (std::size_t at = text.find("$(("); at != std::string_view::npos; at = text.find("$((", at + 1)) {
    for (std::string_view rest = text.substr(at, text.find("))", at) - at); !rest.empty(); rest.remove_prefix(1)) {
      if (!rest.starts_with("--") && !rest.starts_with("++")) continue;
      const std::string_view after = trimmed(rest.substr(2));
      if (const std::string_view name = after.substr(0, variable_name_length(after)); !name.empty())
        refuse("{} would mean something else than in a shell; write $(({}{}1))", quote(text), name, rest.front());
    }
  }
}

}  // namespace artel::task_file

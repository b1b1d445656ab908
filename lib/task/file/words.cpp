#include "lib/task/file/words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "lib/base/text.hpp"
#include "lib/task/limits.hpp"

namespace artel::task_file {
namespace {

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::string_view take_bytes(std::string_view& text, std::size_t bytes) {
  const std::string_view taken = text.substr(0, bytes);
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  const std::string_view word = text.substr(0, text.find_first_of(white_space));
  text = trimmed(text.substr(word.size()));
  return word;
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole_text<std::int64_t>(text); }

std::optional<double> parse_number(std::string_view text) {
  const std::optional<double> number = parse_whole_text<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool is_fit_name(std::string_view name) {
  return !name.empty() && name.size() <= name_bytes_max && printable(name) == name;
}

std::string shell_quoted(std::string_view text) {
  const auto is_plain = [](char c) { return is_word_character(c) || c == '.' || c == '/' || c == '-'; };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char character : text) quoted += character == '\'' ? std::string("'\\''") : std::string{character};
  return quoted + '\'';
}

}  // namespace artel::task_file

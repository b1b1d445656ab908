#pragma once

#include <algorithm>
#include <string_view>

namespace artel::task_file {

inline constexpr std::string_view white_space = " \t\r\n";

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

/// Removes the first word, and the white space around it.
inline std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  const std::string_view word = text.substr(0, text.find_first_of(white_space));
  text = trimmed(text.substr(word.size()));
  return word;
}

}  // namespace artel::task_file

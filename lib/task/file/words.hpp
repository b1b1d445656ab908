#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Small readers and writers of text, for task files and the importers.
namespace artel::task_file {

inline constexpr std::string_view white_space = " \t\r\n";

std::string_view trimmed(std::string_view text);

/// Removes so many bytes from the front, or all if there are fewer, and returns them.
std::string_view take_bytes(std::string_view& text, std::size_t bytes);

/// Removes the first word, and the white space around it.
std::string_view take_word(std::string_view& text);

/// Always decimal, so `010` is ten.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// A finite one, with a decimal point or an exponent if it likes.
std::optional<double> parse_number(std::string_view text);

/// A Latin letter, a digit or `_`.
bool is_word_character(char character);

/// For a task, a subtask or a tag: not empty, not too long, and printable.
bool is_fit_name(std::string_view name);

/// What a shell reads back as this text. Empty text stays empty, and so is no word.
std::string shell_quoted(std::string_view text);

}  // namespace artel::task_file

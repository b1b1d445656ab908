#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"

namespace artel::task_file {

/// A fault in the task file: `cause; what to do`. Code that knows where it is adds that as the exception passes.
struct Mistake : std::runtime_error {
  explicit Mistake(const std::string& text, std::size_t at = 0) : std::runtime_error(text), line(at) {}

  std::size_t line;  // Counts from 1.
  std::string subtask;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Mistake(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void refuse_at(std::size_t line, fmt::format_string<Args...> format, Args&&... args) {
  throw Mistake(fmt::format(format, std::forward<Args>(args)...), line);
}

/// Does `work`, and puts this line on a mistake that has none.
template <class Work>
decltype(auto) at_line(std::size_t line, Work work) {
  try {
    return work();
  } catch (Mistake& mistake) {
    if (mistake.line == 0) mistake.line = line;
    throw;
  }
}

/// A line of an included file has that file's number above so many bits.
inline constexpr unsigned line_bits = 26;
inline std::size_t line_in_its_file(std::size_t line) { return line & ((std::size_t{1} << line_bits) - 1); }

/// Says where the mistake is. `files` are the task file, and those that it includes. A one-liner has no file.
[[noreturn]] void throw_as_input_error(const Mistake& mistake, std::span<const std::string> files);

/// `work` may add to the files.
template <class Work>
auto in_files(const std::vector<std::string>& files, Work work) {
  try {
    return work();
  } catch (const Mistake& mistake) {
    throw_as_input_error(mistake, files);
  }
}

template <class Work>
auto in_file(const std::string& file, Work work) {
  return in_files({file}, work);
}

/// The user's text in quotes, cut short if it would swamp the message.
std::string quote(std::string_view text);

/// Finds the likeliest correction of a misspelt word.
class Suggestion {
 public:
  explicit Suggestion(std::string_view typed);

  void consider(std::string_view candidate);
  /// `did you mean 'x'?`, or the given advice if nothing came close.
  std::string or_else(std::string_view advice) const;

 private:
  std::string typed_;
  std::string best_;
  std::size_t edits_to_beat_;
};

}  // namespace artel::task_file

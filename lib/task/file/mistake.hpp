#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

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

/// Does `work`, and turns a mistake into an error that says where it is. A one-liner has no file.
template <class Work>
auto in_file(const std::string& file, Work work) {
  try {
    return work();
  } catch (const Mistake& mistake) {
    const std::string line = mistake.line == 0 ? "" : fmt::format(":{}", mistake.line);
    const std::string place = file.empty() ? "" : fmt::format("{}{}: ", file, line);
    const std::string subtask = mistake.subtask.empty() ? "" : fmt::format("in {}, ", mistake.subtask);
    throw InputError(printable(place + subtask + mistake.what()));
  }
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

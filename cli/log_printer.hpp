#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "lib/client/log_reader.hpp"

namespace artel::cli {

/// Writes commands' stdout to ours and their stderr to ours, and our own remarks to stderr. A terminal gets whole lines
/// with no control characters.
class LogPrinter {
 public:
  enum class Style : std::uint8_t {
    bytes,     // As they are, for one subtask.
    lines,     // Whole lines, so that subtasks do not break into each other's.
    labelled,  // The same, each after its subtask's name.
    json,      // An object on stdout for each line and each cut.
  };

  /// With `spares_stdout`, all goes to stderr.
  explicit LogPrinter(Style style, bool spares_stdout = false);

  void show(const Passage& passage);

 private:
  void tell_of_attempt(const Passage& passage);
  void tell_of_cut(const Passage& passage);
  void show_lines(const Passage& passage, std::string_view text);
  void write(Outlet outlet, std::string_view text);
  bool goes_to_stdout(Outlet outlet) const { return outlet == Outlet::out && !spares_stdout_; }
  bool goes_to_terminal(Outlet outlet) const;

  Style style_;
  bool spares_stdout_;
  std::array<bool, 2> is_terminal_;            // Our stdout and stderr.
  std::map<LogName, std::string> open_lines_;  // Held until they are whole.
  std::optional<Claim> attempt_;               // The one that was shown last.
};

}  // namespace artel::cli

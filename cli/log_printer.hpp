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

  void show(const LogChunk& chunk);

 private:
  void tell_of_attempt(const LogChunk& chunk);
  void tell_of_cut(const LogChunk& chunk);
  void show_lines(const LogChunk& chunk, std::string_view text);
  void write(OutputStream output_stream, std::string_view text);
  bool goes_to_stdout(OutputStream output_stream) const {
    return output_stream == OutputStream::out && !spares_stdout_;
  }
  bool goes_to_terminal(OutputStream output_stream) const;

  Style style_;
  bool spares_stdout_;
  std::array<bool, 2> is_terminal_;            // Our stdout and stderr.
  std::map<LogName, std::string> open_lines_;  // Held until they are whole.
  std::optional<Claim> attempt_;               // The one that was shown last.
};

}  // namespace artel::cli

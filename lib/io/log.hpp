#pragma once

#include <string_view>

#include "lib/base/log_level.hpp"
#include "lib/base/time.hpp"

namespace artel {

/// Writes one line to stderr, made printable. Any thread may call it.
void log(LogLevel level, std::string_view text);

/// Lines below this level are dropped. It starts at `info`.
void set_log_level(LogLevel level);

/// For a line that costs something to put together.
bool is_logged(LogLevel level);

enum class LogFormat : std::uint8_t { text, json };
/// Before any other thread logs. In JSON a line is `{"time", "level", "message"}`.
void set_log_format(LogFormat format);
/// Why the process gives up. False, with nothing written, unless logs are JSON.
bool log_error_as_json(std::string_view text);

/// For a warning that a peer or a broken disk can cause over and over: passes on one in ten seconds.
class RareWarning {
 public:
  void operator()(std::string_view text);

 private:
  TimePoint quiet_until_;
};

}  // namespace artel

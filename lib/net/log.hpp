#pragma once

#include <string_view>

#include "lib/wire/effects.hpp"

namespace artel {

/// Writes one line to stderr, made printable. Any thread may call it.
void log(LogLevel level, std::string_view text);

/// Lines below this level are dropped. It starts at `info`.
void set_log_level(LogLevel level);

/// For a warning that a peer or a broken disk can cause over and over: passes on one in ten seconds.
class RareWarning {
 public:
  void operator()(std::string_view text);

 private:
  TimePoint quiet_until_;
};

}  // namespace artel

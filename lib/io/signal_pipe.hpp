#pragma once

#include <array>
#include <csignal>

#include "lib/io/descriptor.hpp"

namespace artel {

/// While it lives, SIGINT and SIGTERM each become a byte to read. The latest one made gets them.
class SignalPipe {
 public:
  SignalPipe();
  SignalPipe(const SignalPipe&) = delete;
  SignalPipe& operator=(const SignalPipe&) = delete;
  ~SignalPipe();

  int descriptor() const { return read_end_.get(); }
  /// The next signal's number, or zero.
  int take() const;

 private:
  static constexpr std::array signals{SIGINT, SIGTERM};

  Descriptor read_end_;
  Descriptor write_end_;
  int previous_write_end_ = -1;
  std::array<struct sigaction, signals.size()> previous_actions_{};
};

}  // namespace artel

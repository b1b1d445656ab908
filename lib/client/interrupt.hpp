#pragma once

#include <exception>

// A client has nothing to lose most of the time, so Ctrl-C simply ends it. Where it has something to undo, the signal
// becomes an exception instead.
namespace artel {

struct Interrupted : std::exception {
  explicit Interrupted(bool by_hangup = false) : is_hangup(by_hangup) {}

  bool is_hangup;  // The terminal is gone, and nobody asked for anything to stop.
};

/// From now on SIGINT, SIGTERM and SIGHUP end the process with this code, and a write to a closed pipe just fails.
void exit_on_signals(int exit_code);

/// While one lives, those signals are kept for `throw_if_interrupted`.
class DeferSignals {
 public:
  DeferSignals();
  DeferSignals(const DeferSignals&) = delete;
  DeferSignals& operator=(const DeferSignals&) = delete;
  ~DeferSignals();
};

/// Throws once for a signal that was kept.
void throw_if_interrupted();

/// Readable while a signal is kept.
int interrupt_descriptor();

}  // namespace artel

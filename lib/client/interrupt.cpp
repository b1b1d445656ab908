#include "lib/client/interrupt.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "lib/io/descriptor.hpp"

namespace artel {
namespace {

/// All that the handler needs, as it can be handed nothing.
struct {
  std::atomic<int> deferrals;
  std::atomic<int> exit_code;
  std::atomic<bool> is_meant;  // A signal other than SIGHUP has come.
} shared;

void on_signal(int signal) {
  if (shared.deferrals == 0) _exit(shared.exit_code);
  if (signal != SIGHUP) shared.is_meant = true;
  eventfd_write(interrupt_descriptor(), 1);
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  checked(sigaction(signal, &action, nullptr), "catch a signal");
}

bool is_ignored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

void exit_on_signals(int exit_code) {
  shared.exit_code = exit_code;
  interrupt_descriptor();  // The handler must find it made.
  handle(SIGINT, on_signal);
  handle(SIGTERM, on_signal);
  if (!is_ignored(SIGHUP)) handle(SIGHUP, on_signal);  // It is under nohup.
  handle(SIGPIPE, [](int) {});                         // SIG_IGN would pass on to children.
}

DeferSignals::DeferSignals() { ++shared.deferrals; }

DeferSignals::~DeferSignals() { --shared.deferrals; }

void throw_if_interrupted() {
  eventfd_t signals = 0;
  if (eventfd_read(interrupt_descriptor(), &signals) == 0) throw Interrupted(!shared.is_meant);
}

int interrupt_descriptor() {
  static const int descriptor = checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd");
  return descriptor;
}

}  // namespace artel

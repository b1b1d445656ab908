#include "lib/io/signal_pipe.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace artel {
namespace {

std::atomic<int> current_write_end = -1;

void write_signal(int signal) {
  const int saved_errno = errno;
  const auto byte = static_cast<unsigned char>(signal);
  // A pipe that is full will wake the loop as it is.
  [[maybe_unused]] const ssize_t written = ::write(current_write_end, &byte, 1);
  errno = saved_errno;
}

}  // namespace

SignalPipe::SignalPipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK), "make a pipe for signals");
  read_end_ = Descriptor(ends[0]);
  write_end_ = Descriptor(ends[1]);
  previous_write_end_ = current_write_end.exchange(write_end_.get());

  struct sigaction action = {};
  action.sa_handler = write_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) ::sigaction(signals[i], &action, &previous_actions_[i]);
}

SignalPipe::~SignalPipe() {
  for (std::size_t i = 0; i < signals.size(); ++i) ::sigaction(signals[i], &previous_actions_[i], nullptr);
  current_write_end = previous_write_end_;
}

int SignalPipe::take() const {
  unsigned char byte = 0;
  return ::read(read_end_.get(), &byte, 1) == 1 ? byte : 0;
}

}  // namespace artel

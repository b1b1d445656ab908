#include "agent/host/run/capture.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "lib/io/loop.hpp"

namespace artel {
namespace {

/// While a command runs, each of its logs gives one excerpt at this interval. A short command reports only as it ends.
constexpr Duration report_interval = 200ms;
constexpr std::size_t excerpt_bytes_max = std::size_t{32} * 1024;

/// Enough for the largest pipe. A process that we may not kill could go on writing for ever.
constexpr int last_reads_max = 32;

}  // namespace

void Spool::add(std::string_view bytes) {
  size_ += bytes.size();
  const std::size_t for_head = std::min(bytes.size(), log_head_bytes - head_.size());
  head_.append(bytes.substr(0, for_head));
  if (tail_.size() + bytes.size() > 2 * log_tail_bytes && tail_.size() > log_tail_bytes) {
    tail_.erase(0, tail_.size() - log_tail_bytes);
  }
  tail_.append(bytes.substr(for_head));
}

Excerpt Spool::take() {
  Excerpt excerpt{taken_};
  if (taken_ < head_.size()) {
    excerpt.bytes = head_.substr(taken_, excerpt_bytes_max);
  } else {
    const std::uint64_t left = std::min(size_ - taken_, log_tail_bytes);
    excerpt = {size_ - left, tail_.substr(tail_.size() - left, excerpt_bytes_max)};
  }
  taken_ = excerpt.end();
  return excerpt;
}

std::string Spool::last(std::size_t count) const {
  const std::size_t of_tail = std::min(count, tail_.size());
  const std::size_t of_head = std::min(count - of_tail, head_.size());
  return head_.substr(head_.size() - of_head) + tail_.substr(tail_.size() - of_tail);
}

OutputPipes::OutputPipes() {
  for (std::size_t stream = 0; stream < readers_.size(); ++stream) {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    readers_.at(stream) = Descriptor(ends[0]);
    writers_.at(stream) = Descriptor(ends[1]);
  }
}

void Capture::read_some(const OutputPipes& pipes, OutputStream stream) {
  std::array<char, std::size_t{64} * 1024> buffer;
  const ssize_t count = read(pipes.reader(stream), buffer.data(), buffer.size());
  if (count <= 0) return;
  const std::string_view bytes(buffer.data(), static_cast<std::size_t>(count));
  mask(stream).is_needless() ? spool(stream).add(bytes) : spool(stream).add(mask(stream).feed(bytes));
  if (!next_report_) next_report_ = Loop::now() + report_interval;
}

void Capture::drain(const OutputPipes& pipes) {
  std::array<pollfd, 2> watches{{{pipes.reader(OutputStream::out), POLLIN}, {pipes.reader(OutputStream::err), POLLIN}}};
  for (int reads = 0; reads < last_reads_max && poll(watches.data(), watches.size(), 0) > 0; ++reads) {
    if (watches[0].revents != 0) read_some(pipes, OutputStream::out);
    if (watches[1].revents != 0) read_some(pipes, OutputStream::err);
  }
  for (const OutputStream stream : {OutputStream::out, OutputStream::err}) spool(stream).add(mask(stream).finish());
}

void Capture::report_if_due() {
  if (!next_report_ || Loop::now() < *next_report_) return;
  next_report_.reset();
  for (const OutputStream stream : {OutputStream::out, OutputStream::err}) {
    // An agent that is stopped must not keep us from watching the command's limits.
    if (spool(stream).has_news() && channel_.can_send_at_once()) channel_.send(Printed{stream, spool(stream).take()});
    if (spool(stream).has_news()) next_report_ = Loop::now() + report_interval;
  }
}

void Capture::finish() {
  for (const OutputStream stream : {OutputStream::out, OutputStream::err}) {
    while (spool(stream).has_news()) channel_.send(Printed{stream, spool(stream).take()});
  }
}

}  // namespace artel

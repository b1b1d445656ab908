#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "agent/host/run/channel.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {

/// The head and the tail of a log that may be endless.
class Spool {
 public:
  void add(std::string_view bytes);
  bool has_news() const { return taken_ < size_; }
  /// The next excerpt. It skips what has dropped out of the tail since the last.
  Excerpt take();
  std::string last(std::size_t count) const;

 private:
  std::string head_;
  std::string tail_;  // It ends at `size_`, and is trimmed only when it has doubled.
  std::uint64_t size_ = 0;
  std::uint64_t taken_ = 0;
};

/// The pipes of one command's stdout and stderr, which are passed on to the agent at a pace. The command never waits
/// for that. We hold them open for writing too, so that its exit wakes us just once.
class Capture {
 public:
  explicit Capture(Channel& channel);

  int reader(OutputStream output_stream) const { return pipe(output_stream).reader.get(); }
  int writer(OutputStream output_stream) const { return pipe(output_stream).writer.get(); }

  /// The pipe must be readable.
  void read_some(OutputStream output_stream);
  /// Adds a line of our own to stderr.
  void remark(const std::string& text);
  std::optional<TimePoint> next_report() const { return next_report_; }
  void report_if_due();
  /// Once the command has ended: passes on all that is left.
  void finish();
  std::string stderr_tail(std::size_t count) const { return pipe(OutputStream::err).spool.last(count); }

 private:
  struct Pipe {
    OutputStream output_stream;
    Descriptor reader;
    Descriptor writer;
    Spool spool;
  };

  const Pipe& pipe(OutputStream output_stream) const { return pipes_.at(static_cast<std::size_t>(output_stream)); }

  Channel& channel_;
  std::array<Pipe, 2> pipes_{{{OutputStream::out}, {OutputStream::err}}};
  std::optional<TimePoint> next_report_;
};

}  // namespace artel

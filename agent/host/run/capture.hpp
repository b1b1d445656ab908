#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "agent/host/run/channel.hpp"
#include "agent/host/run/secret_mask.hpp"
#include "lib/io/descriptor.hpp"

namespace artel {

inline constexpr std::size_t stderr_tail_bytes_max = 4096;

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

/// A command's stdout and stderr. We hold them open for writing too, so that its exit wakes us just once.
class OutputPipes {
 public:
  OutputPipes();

  int reader(OutputStream stream) const { return readers_.at(static_cast<std::size_t>(stream)).get(); }
  int writer(OutputStream stream) const { return writers_.at(static_cast<std::size_t>(stream)).get(); }

 private:
  std::array<Descriptor, 2> readers_;
  std::array<Descriptor, 2> writers_;
};

/// What one run prints, which is passed on to the agent at a pace. The command never waits for that.
class Capture {
 public:
  Capture(KeeperChannel& channel, const SecretMask& mask) : channel_(channel), masks_{mask, mask} {}

  /// The pipe must be readable.
  void read_some(const OutputPipes& pipes, OutputStream stream);
  /// Reads all that has been written so far.
  void drain(const OutputPipes& pipes);
  /// Adds a line of our own to stderr.
  void remark(const std::string& text) { spool(OutputStream::err).add("artel: " + text + '\n'); }
  std::optional<TimePoint> next_report() const { return next_report_; }
  void report_if_due();
  /// Once the run has ended: passes on all that is left.
  void finish();
  std::string stderr_tail(std::size_t count) { return spool(OutputStream::err).last(count); }

 private:
  Spool& spool(OutputStream stream) { return spools_.at(static_cast<std::size_t>(stream)); }

  SecretMask& mask(OutputStream stream) { return masks_.at(static_cast<std::size_t>(stream)); }

  KeeperChannel& channel_;
  std::array<SecretMask, 2> masks_;
  std::array<Spool, 2> spools_;
  std::optional<TimePoint> next_report_;
};

}  // namespace artel

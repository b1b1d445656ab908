#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "lib/wire/messages.hpp"

namespace artel::sim {

/// What happened in a simulation: always as a checksum, by which two runs can be compared, and on request in words.
class Trace {
 public:
  void note(Duration time, std::string_view who, std::string_view what);
  void message(Duration time, std::string_view from, std::string_view to, const Message& message);
  std::uint64_t checksum() const { return checksum_; }

  std::function<void(const std::string& line)> print;

 private:
  void absorb(Duration time, std::string_view text, std::uint64_t detail);

  std::uint64_t checksum_ = 0;
  std::set<std::pair<SeatId, std::uint32_t>> printed_;
};

}  // namespace artel::sim

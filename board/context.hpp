#pragma once

#include "board/effects.hpp"

namespace artel {

struct BoardConfig {
  Timing timing;
  std::vector<Address> boards;  // The pool's, this one among them.
  Duration keep = keep_default;
  std::uint64_t instance = 1;  // Never zero, and differs at each start.
  std::size_t part_bytes = part_bytes_default;
  std::size_t history_bytes = history_bytes_default;
  std::optional<std::uint64_t> disk;  // Bytes of stored files.
};

/// What the parts of a board have in place of a clock and I/O.
struct BoardContext {
  BoardConfig config;
  TimePoint now;
  std::uint64_t beat = 0;
  BoardEffects effects;

  void emit(BoardEffect effect) { effects.push_back(std::move(effect)); }
  void send(const Address& to, Message message) { effects.emplace_back(Send{to, std::move(message)}); }
  void log(TaskId task, std::string_view what, LogLevel level = LogLevel::info) {
    emit(Log{level, ("task " + to_string(task) + ": ").append(what)});
  }
};

}  // namespace artel

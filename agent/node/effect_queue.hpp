#pragma once

#include <string>

#include "agent/node/effects.hpp"

namespace artel {

/// What the event in hand has so far asked of the host.
class EffectQueue {
 public:
  void emit(AgentEffect effect) { pending.push_back(std::move(effect)); }
  void send(const Address& to, Message message) { emit(Send{to, std::move(message)}); }
  void log(LogLevel level, std::string text) { emit(Log{level, std::move(text)}); }
  void log(LogLevel level, TaskId task, const std::string& text) {
    log(level, "task " + to_string(task) + ": " + text);
  }
  RunId new_run() { return RunId{++last_id_}; }
  TransferId new_transfer() { return TransferId{++last_id_}; }

  AgentEffects pending;

 private:
  std::uint64_t last_id_ = 0;
};

}  // namespace artel

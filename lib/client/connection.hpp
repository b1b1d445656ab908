#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lib/base/error.hpp"
#include "lib/net/messenger.hpp"

namespace artel {

/// The board answered, and said no.
class Refusal : public Error {
 public:
  using Error::Error;
};

class TimedOut : public Error {
 public:
  using Error::Error;
};

/// A user's line to a board. Calls block, turning the loop meanwhile, and throw Interrupted for a deferred signal.
class Connection {
 public:
  /// A board that has never answered gets this long. One that has is asked again after it.
  static constexpr Duration first_patience = 5s;
  /// A board that has answered before may be restarting, or syncing a slow disk.
  static constexpr Duration later_patience = 60s;

  struct Outages {
    std::function<void(bool is_first)> on_unanswered;
    std::function<void()> on_back;
  };

  Connection(Loop& loop, const Pool& pool, Outages outages);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Repeats the request until it is answered. Throws Refusal, TimedOut or ConnectionError.
  template <class Answer>
  Answer ask(Message request) {
    return std::get<Answer>(exchange(std::move(request), Message(Answer{}).index()));
  }

  /// Whether to wait without end for a board that has answered before.
  void ride_out_outages(bool patient) { rides_out_ = patient; }
  /// Calls throw TimedOut from this time on.
  void give_up_at(TimePoint deadline) { deadline_.set(deadline); }

  Loop& loop() { return loop_; }
  Messenger& messenger() { return messenger_; }
  const Address& board() const { return messenger_.pool().boards.front(); }

 private:
  Message exchange(Message request, std::size_t answer_kind);
  void wait_at_most(Duration duration, const std::function<bool()>& condition);
  void on_received(Received received);
  void on_unanswered(Duration waited);
  Message take_answer();

  Loop& loop_;
  Outages outages_;
  Messenger messenger_;
  Timer deadline_;
  std::size_t awaited_kind_ = 0;
  std::optional<Message> answer_;
  std::string denial_;
  bool closed_ = false;
  bool has_answered_ = false;
  bool in_outage_ = false;
  bool rides_out_ = false;
};

}  // namespace artel

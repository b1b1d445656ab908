#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/error.hpp"
#include "lib/client/byte_progress.hpp"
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

/// A board's place in the pool file. Those that are added meanwhile follow, and none is numbered anew.
using BoardNumber = std::uint32_t;

/// A user's lines to a pool's boards. Calls block, turning the loop meanwhile, and throw Interrupted for a deferred
/// signal.
class Connection {
 public:
  /// A board that has never answered gets this long. One that has is asked again after it.
  static constexpr Duration first_patience = 5s;
  /// A board that has answered before may be restarting, or syncing a slow disk.
  static constexpr Duration later_patience = 60s;
  /// How long the other boards are waited for, once one has answered.
  static constexpr Duration grace = 1s;

  /// An outage is a time in which no board gives an answer.
  struct Outages {
    std::function<void(bool is_first)> on_unanswered;
    std::function<void()> on_back;
  };

  /// A board that has left a request unanswered is absent, until it answers another.
  enum class Audience : std::uint8_t { present, all };

  using Request = std::function<Message(BoardNumber)>;

  /// With a board's credential, only questions are answered.
  Connection(Loop& loop, const Pool& pool, Outages outages, Role role = Role::user);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Asks one board after another, from the present one on, until one gives the answer; that is then the present
  /// board. Throws Refusal if no board is left that might say otherwise, TimedOut or ConnectionError.
  template <class Answer>
  Answer ask(const Request& request) {
    return std::get<Answer>(exchange(request, kind_of<Answer>()));
  }
  template <class Answer>
  Answer ask(const Message& request) {
    return ask<Answer>([&request](BoardNumber) { return request; });
  }

  /// Asks the boards at once, and gives at least one answer. It throws as `ask` does.
  template <class Answer>
  std::map<BoardNumber, Answer> ask_all(const Message& request, Audience audience = Audience::present) {
    std::map<BoardNumber, Answer> answers;
    for (auto& [board, answer] : ask_boards(request, kind_of<Answer>(), audience)) {
      answers.emplace(board, std::get<Answer>(std::move(answer)));
    }
    return answers;
  }

  /// Passes a request that one board has accepted on to the others that are present. Any that misses it catches up.
  template <class Answer = Accepted>
  void tell_the_others(const Message& request) {
    tell_the_others(request, kind_of<Answer>());
  }

  /// Whether to wait without end for a board that has answered before.
  void ride_out_outages(bool patient) { rides_out_ = patient; }
  /// Calls throw TimedOut from this time on.
  void give_up_at(TimePoint deadline) { deadline_.set(deadline); }
  void turn_to(BoardNumber board) { present_ = board; }
  /// Waits as long as is due between two tries.
  void pause();

  Loop& loop() { return loop_; }
  Messenger& messenger() { return messenger_; }
  BoardNumber board_number() const { return present_; }
  const Address& address_of(BoardNumber board) const { return lines_[board].address; }
  /// The process that last answered there. Two addresses may lead to one.
  NodeId node_of(BoardNumber board) const { return lines_[board].node; }
  /// Its place among the pool's boards as they are now.
  std::uint32_t place_of(BoardNumber board) const;
  /// The present one first, and absent ones last.
  std::vector<BoardNumber> boards_in(Audience audience) const;
  std::vector<Address> absent_boards() const;
  /// One that has answered is now absent.
  bool has_lost_a_board() const;

  ByteObserver on_bytes = [](const ByteProgress&) {};

 private:
  using Answers = std::map<BoardNumber, Message>;

  struct Line {
    Address address;
    NodeId node{};
    bool is_removed = false;  // From the pool. It is asked no more.
    bool awaited = false;
    std::optional<Message> answer;
    bool closed = false;
    std::string denial;

    bool has_answered = false;
    bool absent = false;
    // Why the latest request failed, if it did.
    bool was_silent = false;
    bool has_refused = false;
    bool has_denied = false;
    std::string problem;
  };

  template <class Answer>
  static std::size_t kind_of() {
    return Message(Answer{}).index();
  }

  Message exchange(const Request& request, std::size_t answer_kind);
  void tell_the_others(const Message& request, std::size_t answer_kind);
  Answers ask_boards(const Message& request, std::size_t answer_kind, Audience audience);
  /// One try, after which each of the boards has answered or has a problem. Refusals are not among the answers.
  Answers poll(const std::vector<BoardNumber>& boards, const Message& request, std::size_t answer_kind,
               Duration patience, Duration patience_after_an_answer);
  std::optional<Message> take_answer(BoardNumber board);
  void follow_boards();
  void wait_at_most(Duration duration, const std::function<bool()>& condition);
  Line* line_to(const Address& address);
  void on_received(Received received);
  /// Every board has been tried. Throws, or gives the patience for the next round.
  Duration on_unanswered(Duration waited, Duration patience);

  Loop& loop_;
  Outages outages_;
  std::deque<Line> lines_;
  Messenger messenger_;
  Timer deadline_;
  BoardNumber present_ = 0;
  std::size_t awaited_kind_ = 0;
  bool in_outage_ = false;
  bool rides_out_ = false;
};

}  // namespace artel

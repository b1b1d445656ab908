#include "lib/client/connection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/client/interrupt.hpp"

namespace artel {
namespace {

/// Between tries to dial a board that is down.
constexpr Duration redial_pause = 200ms;

/// Turns a request that the board may hold into one that it must answer at once. False if it was that already.
bool hasten(Message& request) {
  if (auto* read = std::get_if<Read>(&request)) return std::exchange(read->wait, false);
  if (auto* question = std::get_if<WhoIsThere>(&request)) return std::exchange(question->at_least, 0) != 0;
  return false;
}

}  // namespace

Connection::Connection(Loop& loop, const Pool& pool, Outages outages)
    : loop_(loop),
      outages_(std::move(outages)),
      messenger_(loop, pool,
                 {.on_received = [this](Received received) { on_received(std::move(received)); },
                  .on_closed = [this](const Closed&) { closed_ = true; },
                  .on_denied = [this](const Address&, const std::string& reason) { denial_ = reason; }}),
      deadline_(loop, [] { throw TimedOut("timed out"); }) {
  require_role(pool, Role::user);
  loop_.watch(interrupt_descriptor(), throw_if_interrupted);
}

Connection::~Connection() { loop_.unwatch(interrupt_descriptor()); }

Message Connection::exchange(Message request, std::size_t answer_kind) {
  awaited_kind_ = answer_kind;
  answer_.reset();
  const TimePoint began = Loop::now();
  for (Duration patience = first_patience;;) {
    messenger_.send(board(), request);
    wait_at_most(patience, [this] { return answer_ || closed_ || !denial_.empty(); });
    if (answer_) return take_answer();

    // Answers carry no number, so a late one must not pass for that of a later request.
    messenger_.hang_up(board());
    const bool was_held = hasten(request);
    const bool is_silent = !closed_ && denial_.empty();
    if (!(is_silent && was_held)) on_unanswered(Loop::now() - began);
    if (is_silent) {
      patience = std::min(2 * patience, later_patience);  // A large answer may be crossing a slow link.
    } else {
      wait_at_most(redial_pause, [] { return false; });
    }
    closed_ = false;
    denial_.clear();
  }
}

void Connection::wait_at_most(Duration duration, const std::function<bool()>& condition) {
  Timer limit(loop_, [] {});
  limit.set_after(duration);
  loop_.run_until([&] { return condition() || !limit.is_set(); });
}

void Connection::on_received(Received received) {
  const bool fits = received.message.index() == awaited_kind_ || std::holds_alternative<Refused>(received.message);
  if (fits && received.role == Role::board) answer_ = std::move(received.message);
}

void Connection::on_unanswered(Duration waited) {
  if (!has_answered_ || (!rides_out_ && waited >= later_patience)) {
    if (!denial_.empty()) throw ConnectionError(denial_);
    throw ConnectionError(fmt::format("cannot reach the board at {}: {}; check that `artel board` runs there",
                                      printable(board()), closed_ ? "no connection" : "no answer"));
  }
  outages_.on_unanswered(!std::exchange(in_outage_, true));
}

Message Connection::take_answer() {
  has_answered_ = true;
  if (std::exchange(in_outage_, false)) outages_.on_back();
  Message answer = std::exchange(answer_, std::nullopt).value_or(Refused{});
  if (const auto* refused = std::get_if<Refused>(&answer)) {
    throw Refusal(fmt::format("the board at {} refuses: {}", printable(board()), printable(refused->reason)));
  }
  return answer;
}

}  // namespace artel

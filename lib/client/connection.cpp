#include "lib/client/connection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/client/interrupt.hpp"
#include "lib/io/user_cache.hpp"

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

Connection::Connection(Loop& loop, const Pool& pool, Outages outages, Role role)
    : loop_(loop),
      outages_(std::move(outages)),
      messenger_(loop, pool,
                 {.on_received = [this](Received received) { on_received(std::move(received)); },
                  .on_closed =
                      [this](const Closed& closed) {
                        if (Line* line = line_to(closed.address)) line->closed = true;
                      },
                  .on_denied =
                      [this](const Address& board, const std::string& reason) {
                        if (Line* line = line_to(board)) line->denial = reason;
                      },
                  .on_connected =
                      [this](const Address& board, const Messenger::Callee& callee) {
                        if (Line* line = line_to(board)) line->node = callee.node;
                      },
                  .on_boards_changed =
                      [this, role] {
                        // A board's own dashboard shows that board alone.
                        if (role == Role::user) follow_boards();
                      }}),
      deadline_(loop, [] { throw TimedOut("timed out"); }) {
  require_role(pool, role);
  if (const auto cache = user_cache_folder(); role == Role::user && !cache.empty())
    messenger_.keep_board_changes_in(cache);
  follow_boards();
  loop_.watch(interrupt_descriptor(), throw_if_interrupted);
}

Connection::~Connection() { loop_.unwatch(interrupt_descriptor()); }

void Connection::follow_boards() {
  const std::vector<Address>& boards = messenger_.pool().boards;
  for (const Address& board : boards) {
    if (line_to(board) == nullptr) lines_.push_back({board});
  }
  for (Line& line : lines_) line.is_removed = std::ranges::count(boards, line.address) == 0;
}

std::uint32_t Connection::place_of(BoardNumber board) const {
  const std::vector<Address>& boards = messenger_.pool().boards;
  return static_cast<std::uint32_t>(std::ranges::find(boards, address_of(board)) - boards.begin());
}

void Connection::tell_the_others(const Message& request, std::size_t answer_kind) {
  std::vector<BoardNumber> others = boards_in(Audience::present);
  std::erase(others, present_);
  poll(others, request, answer_kind, grace, grace);
}

void Connection::pause() {
  wait_at_most(redial_pause, [] { return false; });
}

std::vector<Address> Connection::absent_boards() const {
  std::vector<Address> absent;
  for (const BoardNumber board : boards_in(Audience::all)) {
    if (lines_[board].absent) absent.push_back(address_of(board));
  }
  return absent;
}

bool Connection::has_lost_a_board() const {
  return std::ranges::any_of(lines_,
                             [](const Line& line) { return line.has_answered && line.absent && !line.is_removed; });
}

Message Connection::exchange(const Request& request, std::size_t answer_kind) {
  const TimePoint began = Loop::now();
  Duration patience = first_patience;
  for (bool is_first_round = true;; is_first_round = false) {
    const std::uint32_t changes = messenger_.pool().changes.size();
    bool was_held = false;
    for (const BoardNumber board : boards_in(Audience::all)) {
      Message message = request(board);
      if (!is_first_round) hasten(message);
      Answers answers = poll({board}, message, answer_kind, patience, patience);
      if (!answers.empty()) {
        present_ = board;
        return std::move(answers.at(board));
      }
      was_held |= lines_[board].was_silent && hasten(message);
    }
    if (!was_held && messenger_.pool().changes.size() == changes)
      patience = on_unanswered(Loop::now() - began, patience);
  }
}

Connection::Answers Connection::ask_boards(const Message& request, std::size_t answer_kind, Audience audience) {
  const TimePoint began = Loop::now();
  for (Duration patience = first_patience;; audience = Audience::all) {
    const std::uint32_t changes = messenger_.pool().changes.size();
    const std::vector<BoardNumber> boards = boards_in(audience);
    Answers answers = poll(boards, request, answer_kind, patience, audience == Audience::all ? patience : grace);
    if (messenger_.pool().changes.size() != changes) continue;
    if (!answers.empty()) {
      if (!answers.contains(present_)) present_ = answers.begin()->first;
      return answers;
    }
    if (boards.size() == boards_in(Audience::all).size()) patience = on_unanswered(Loop::now() - began, patience);
  }
}

Connection::Answers Connection::poll(const std::vector<BoardNumber>& boards, const Message& request,
                                     std::size_t answer_kind, Duration patience, Duration patience_after_an_answer) {
  awaited_kind_ = answer_kind;
  for (BoardNumber board = 0; board < lines_.size(); ++board) {
    // An exception has cut the last request short, and its answer must not pass for ours.
    if (std::exchange(lines_[board].awaited, false)) messenger_.hang_up(address_of(board));
    lines_[board].answer.reset();
  }
  for (const BoardNumber board : boards) {
    lines_[board].awaited = true;
    messenger_.send(address_of(board), request);
  }
  const auto all_are_in = [this] {
    return std::ranges::none_of(
        lines_, [](const Line& line) { return line.awaited && !line.answer && !line.closed && line.denial.empty(); });
  };
  const auto has_the_answer = [answer_kind](const Line& line) {
    return line.answer && line.answer->index() == answer_kind;
  };
  wait_at_most(patience, [&] { return all_are_in() || std::ranges::any_of(lines_, has_the_answer); });
  if (std::ranges::any_of(lines_, has_the_answer)) wait_at_most(patience_after_an_answer, all_are_in);

  Answers answers;
  for (const BoardNumber board : boards) {
    if (std::optional<Message> answer = take_answer(board)) answers.emplace(board, std::move(*answer));
  }
  if (!answers.empty() && std::exchange(in_outage_, false)) outages_.on_back();
  return answers;
}

std::optional<Message> Connection::take_answer(BoardNumber board) {
  Line& line = lines_[board];
  const Address& address = address_of(board);
  std::optional<Message> answer = std::exchange(line.answer, std::nullopt);
  line.awaited = false;
  if (line.is_removed) answer.reset();  // What it has taken may never reach the others.
  line.absent = !answer;
  line.was_silent = !answer && !line.closed && line.denial.empty();
  line.has_denied = !answer && !line.denial.empty();
  line.has_refused = answer && std::holds_alternative<Refused>(*answer);
  if (answer) {
    line.has_answered = true;
    if (!line.has_refused) return answer;
    line.problem =
        fmt::format("the board at {} refuses: {}", printable(address), printable(std::get<Refused>(*answer).reason));
    return std::nullopt;
  }

  // Answers carry no number, so a late one must not pass for that of a later request.
  messenger_.hang_up(address);
  line.problem = std::exchange(line.denial, {});
  if (line.problem.empty()) {
    line.problem = fmt::format("cannot reach the board at {}: {}; check that `artel board` runs there",
                               printable(address), line.closed ? "no connection" : "no answer");
  }
  line.closed = false;
  return std::nullopt;
}

std::vector<BoardNumber> Connection::boards_in(Audience audience) const {
  std::vector<BoardNumber> boards;
  for (std::size_t step = 0; step < lines_.size(); ++step) {
    const auto board = static_cast<BoardNumber>((present_ + step) % lines_.size());
    if (!lines_[board].is_removed && (audience == Audience::all || !lines_[board].absent)) boards.push_back(board);
  }
  std::ranges::stable_partition(boards, [this](BoardNumber board) { return !lines_[board].absent; });
  return boards;
}

void Connection::wait_at_most(Duration duration, const std::function<bool()>& condition) {
  if (condition()) return;
  Timer limit(loop_, [] {});
  limit.set_after(duration);
  loop_.run_until([&] { return condition() || !limit.is_set(); });
}

Connection::Line* Connection::line_to(const Address& address) {
  const auto found = std::ranges::find(lines_, address, &Line::address);
  return found == lines_.end() ? nullptr : &*found;
}

void Connection::on_received(Received received) {
  const bool fits = received.message.index() == awaited_kind_ || std::holds_alternative<Refused>(received.message);
  Line* line = line_to(received.from);
  if (fits && received.role == Role::board && line != nullptr && line->awaited) {
    line->answer = std::move(received.message);
  }
}

Duration Connection::on_unanswered(Duration waited, Duration patience) {
  // As after an upgrade, or a revocation. No waiting mends that.
  const bool is_shut_out =
      std::ranges::all_of(lines_, [](const Line& line) { return line.is_removed || line.has_denied; });
  if (is_shut_out || !has_lost_a_board() || (!rides_out_ && waited >= later_patience)) {
    std::vector<std::string> problems;
    for (const Line& line : lines_) {
      if (!line.is_removed) problems.push_back(line.problem);
    }
    const std::string text = fmt::to_string(fmt::join(problems, "; and "));
    if (std::ranges::any_of(lines_, &Line::has_refused)) throw Refusal(text);
    throw ConnectionError(text);
  }
  outages_.on_unanswered(!std::exchange(in_outage_, true));
  // A large answer may be crossing a slow link.
  if (std::ranges::any_of(lines_, &Line::was_silent)) return std::min(2 * patience, later_patience);
  pause();
  return patience;
}

}  // namespace artel

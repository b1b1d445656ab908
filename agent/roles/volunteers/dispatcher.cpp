#include "agent/roles/volunteers/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

// Of the words with which a volunteer reports a failure.
constexpr std::size_t excuse_bytes_max = 512;
constexpr std::size_t quoted_stderr_bytes_max = 4096;
/// Of the tags of all volunteers together, which go into journals.
constexpr std::size_t dispatchered_tags_max = 1024;

}  // namespace

bool Dispatcher::serve(Received& received, bool is_open) {
  const auto* shift = std::get_if<Shift>(&received.message);
  auto* answer = std::get_if<HandIn>(&received.message);
  if (shift != nullptr && is_open) on_shift(received, *shift);
  if (answer != nullptr) on_hand_in(received, *answer);
  return shift != nullptr || answer != nullptr;
}

void Dispatcher::on_closed(const Address& connection) {
  discharge_if([&connection](const Hand& hand) { return hand.connection == connection; });
}

void Dispatcher::on_arrived(const Blob& blob) {
  node_.stored.insert(blob);
  for (const trust::Ticket ticket : tickets_awaiting(blob)) {
    awaited_.erase({blob.digest, ticket});
    Loan& loan = loans_.at(ticket);
    loan.awaited.erase(blob.digest);
    if (loan.awaited.empty()) close(ticket, std::nullopt);
  }
}

void Dispatcher::on_beat() {
  for (auto& [id, hand] : hands_) ++hand.silent_beats;
  discharge_if([this](const Hand& hand) { return hand.silent_beats > node_.config.timing.patience; });
}

void Dispatcher::assign(const trust::Ask& ask, const StartRun& run) {
  Hand& hand = hands_.at(ask.hand);
  hand.tickets.insert(ask.ticket);
  for (const Input& input : run.command.inputs) ++given_[{hand.key.first, input.blob.digest, input.blob.size}];
  send_assignment(ask.ticket, loans_[ask.ticket] = {ask.hand, ask.id, &run});
}

void Dispatcher::call_off(trust::Ticket ticket) {
  const auto loan = loans_.extract(ticket);
  if (!loan) return;
  Hand& hand = hands_.at(loan.mapped().hand);
  hand.tickets.erase(ticket);
  for (const Input& input : loan.mapped().run->command.inputs) {
    const auto given = given_.find({hand.key.first, input.blob.digest, input.blob.size});
    if (--given->second == 0) given_.erase(given);
  }
  for (const auto& [digest, size] : loan.mapped().awaited) awaited_.erase({digest, ticket});
  node_.send(hand.connection, Dismissal{{index_of(ticket)}});
}

bool Dispatcher::may_fetch(const std::string& volunteer, const Blob& blob) const {
  return given_.contains({volunteer, blob.digest, blob.size});
}

bool Dispatcher::may_upload(const std::string& volunteer, const Blob& blob) const {
  return std::ranges::any_of(tickets_awaiting(blob),
                             [&](trust::Ticket ticket) { return is_lent_to(ticket, volunteer); });
}

void Dispatcher::keep_wanted(std::unordered_set<Digest>& expendable) const {
  for (const auto& [ticket, loan] : loans_) {
    for (const Input& input : loan.run->command.inputs) expendable.erase(input.blob.digest);
    for (const Blob& file : loan.yield.value_or(Yield{}).files()) expendable.erase(file.digest);
  }
}

Resources Dispatcher::resources() const {
  Resources all{.cores = 0, .volunteers = true};
  std::set<std::string> tags;
  for (const auto& [id, hand] : hands_) {
    if (voting_.reputation_of(hand.key.first).blacklisted) continue;
    all.add(hand.resources);
    if (tags.size() < dispatchered_tags_max) tags.insert(hand.resources.tags.begin(), hand.resources.tags.end());
  }
  all.tags.assign(tags.begin(), tags.end());
  return all;
}

bool Dispatcher::is_lent_to(trust::Ticket ticket, const std::string& volunteer) const {
  const auto loan = loans_.find(ticket);
  return loan != loans_.end() && hands_.at(loan->second.hand).key.first == volunteer;
}

std::vector<trust::Ticket> Dispatcher::tickets_awaiting(const Blob& blob) const {
  std::vector<trust::Ticket> tickets;
  for (auto entry = awaited_.lower_bound({blob.digest, {}}); entry != awaited_.end() && entry->first == blob.digest;
       ++entry) {
    if (loans_.at(entry->second).awaited.at(blob.digest) == blob.size) tickets.push_back(entry->second);
  }
  return tickets;
}

void Dispatcher::on_shift(const Received& received, const Shift& shift) {
  const VolunteerKey key{received.sender, shift.instance};
  if (shift.resources.cores == 0) return discharge_if([&key](const Hand& hand) { return hand.key == key; });
  if (!hand_ids_.contains(key)) {
    if (is_at_agent_limit(hand_ids_, key.first)) return;
    const trust::HandId id = hand_ids_[key] = trust::HandId{++last_hand_};
    const Hand& hand = hands_[id] = {.key = key, .resources = within_volunteer_limits(shift.resources)};
    voting_.enlist(id, key.first, hand.resources, within_volunteer_limits(shift.speed));
    has_changed_ = true;
  }
  Hand& hand = hands_.at(hand_ids_.at(key));
  hand.connection = received.from;
  hand.silent_beats = 0;

  Dismissal dismissal;
  std::set<trust::Ticket> lost = hand.tickets;
  for (const std::uint64_t ticket : shift.tickets) {
    if (lost.erase(trust::Ticket{ticket}) == 0) dismissal.tickets.push_back(ticket);
  }
  node_.send(hand.connection, std::move(dismissal));
  for (const trust::Ticket ticket : lost) {
    if (Loan& loan = loans_.at(ticket); node_.beat > loan.sent_at_beat + 1) send_assignment(ticket, loan);
  }
}

void Dispatcher::on_hand_in(const Received& received, HandIn& answer) {
  const trust::Ticket ticket{answer.ticket};
  if (!is_lent_to(ticket, received.sender)) return node_.send(received.from, Dismissal{{answer.ticket}});
  if (std::optional<Failure>& failure = answer.failure) {
    return close(ticket, Failure{fmt::format("{} (on the volunteer {})", failure->reason.substr(0, excuse_bytes_max),
                                             received.sender),
                                 failure->exit_code, failure->stderr_tail.substr(0, quoted_stderr_bytes_max)});
  }

  Loan& loan = loans_.at(ticket);
  if (!loan.yield) {
    Yield yield{std::move(answer.outputs), std::move(answer.pieces)};
    if (auto flaw = flaw_in(yield, loan.run->command)) return close(ticket, Failure{std::move(*flaw)});
    for (const Blob& file : yield.files()) {
      if (node_.stored.contains(file)) continue;
      loan.awaited[file.digest] = file.size;
      awaited_.emplace(file.digest, ticket);
    }
    loan.yield = std::move(yield);
  }
  if (loan.awaited.empty()) return close(ticket, std::nullopt);
  Summons summons{answer.ticket};
  for (const auto& [digest, size] : loan.awaited) summons.files.push_back({digest, size});
  node_.send(received.from, std::move(summons));
}

std::optional<std::string> Dispatcher::flaw_in(const Yield& yield, const Command& command) const {
  const auto is_listed = [&command](const Piece& piece) {
    return is_safe_path(piece.path) && !piece.path.ends_with('/') &&
           std::ranges::any_of(command.listed,
                               [&](const std::string& listed) { return piece.path.starts_with(listed); });
  };
  if (yield.outputs.size() != command.outputs.size() || !std::ranges::all_of(yield.pieces, is_listed) ||
      std::ranges::adjacent_find(yield.pieces, std::greater_equal(), &Piece::path) != yield.pieces.end()) {
    return "a volunteer handed in other files than the subtask declares";
  }
  std::uint64_t room = answer_bytes_max_;
  std::map<Digest, std::uint64_t> sizes;
  for (const Blob& file : yield.files()) {
    if (sizes.try_emplace(file.digest, file.size).first->second != file.size)
      return "a volunteer misstated a file's size";
    if (file.size > room)
      return fmt::format("its outputs are more than the verifier's --answer-limit {}", format_size(answer_bytes_max_));
    room -= file.size;
  }
  return std::nullopt;
}

void Dispatcher::send_assignment(trust::Ticket ticket, Loan& loan) {
  const StartRun& run = *loan.run;
  loan.sent_at_beat = node_.beat;
  node_.send(hands_.at(loan.hand).connection,
             Assignment{index_of(ticket), run.task, run.subtask, run.verification->needs, run.command});
}

void Dispatcher::close(trust::Ticket ticket, std::optional<Failure> failure) {
  Loan& loan = loans_.at(ticket);
  returned_.push_back({ticket, loan.id, std::move(loan.yield).value_or(Yield{}), std::move(failure)});
  call_off(ticket);
}

void Dispatcher::discharge_if(const std::function<bool(const Hand&)>& is_gone) {
  std::erase_if(hands_, [&](const auto& entry) {
    const Hand& hand = entry.second;
    if (!is_gone(hand)) return false;
    while (!hand.tickets.empty()) call_off(*hand.tickets.begin());
    voting_.discharge(entry.first);
    hand_ids_.erase(hand.key);
    return has_changed_ = true;
  });
}

}  // namespace artel

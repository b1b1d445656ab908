#include "board/open_tasks.hpp"

#include <fmt/core.h>

namespace artel {
namespace {

/// In a larger community only the first owner is told, and the rest hear of it along their tree.
constexpr std::size_t members_told_max = 9;

const KeptEntry* entry_of_batch(const TaskState& state, std::uint32_t number) {
  if (number >= state.journals.count(user_seat) || number >= state.journals.of(user_seat).size()) return nullptr;
  const KeptEntry& entry = state.journals.of(user_seat)[number];
  return entry.is_one_of<Added>() ? &entry : nullptr;
}

const KeptEntry* entry_of_last_batch(const TaskState& state) {
  return entry_of_batch(state, state.journals.count(user_seat) - 1);
}

std::vector<Digest> shipped_with(const Batch& batch) {
  std::vector<Digest> digests;
  for (const File& file : batch.files) {
    if (file.shipped) digests.push_back(file.shipped->digest);
  }
  return digests;
}

}  // namespace

void OpenTasks::add(Received& received, Files files) {
  Add& request = std::get<Add>(received.message);
  TaskState* state = tasks_.find(request.task);
  if (state == nullptr) return context_.send(received.from, tasks_.refusal_for_missing(request.task));
  const Posting& posting = state->record.posting;
  if (received.sender != posting.user) {
    return context_.send(received.from, Refused{fmt::format("task {} belongs to '{}'; only that user can add to it",
                                                            to_string(request.task), posting.user)});
  }
  if (!tasks_.ensure_loaded(*state, received)) return;

  const KeptEntry* known = entry_of_batch(*state, request.known);
  const bool is_repeat =
      request.added && known != nullptr && known->get_if<Added>()->batch.bytes == request.added->batch.bytes;
  if (const std::optional<std::string> reason = is_repeat ? std::nullopt : reason_to_refuse(*state))
    return context_.send(received.from, Refused{fmt::format("task {} {}", to_string(request.task), *reason)});
  if (!is_repeat && (!request.added || request.known != state->journals.count(user_seat))) {
    return context_.send(received.from, Batches{.count = state->journals.count(user_seat),
                                                .news = state->journals.take_news(user_seat, request.known),
                                                .next_owner = next_owner(*state)});
  }

  std::vector<Digest> shipped = shipped_with(*request.added->batch);
  if (!is_repeat && !shipped.empty() && files == Files::unchecked) {
    // Another task may have had the same files, and have ended since they were uploaded. No later sweep takes them.
    for (const Digest& digest : shipped) state->parked.keep(digest);
    return context_.emit(CheckFiles{std::move(shipped), std::move(received)});
  }
  if (!is_repeat && files == Files::lacking)
    return context_.send(received.from, Batches{.count = request.known, .lacks_files = true});

  Secure secure{.task = request.task,
                .files = std::move(shipped),
                .answer = {received.from, Batches{.accepted = true, .next_owner = next_owner(*state)}}};
  // The write that brings a batch is the one that is synced, and the first may have failed.
  is_repeat ? context_.emit(SaveSpan{request.task, {user_seat, request.known, {known->copy()}}})
            : append(*state, std::move(*request.added));
  context_.emit(std::move(secure));
}

std::optional<std::string> OpenTasks::reason_to_refuse(const TaskState& state) {
  if (!state.record.posting.takes_batches) return "is not open; `artel submit --open` posts one that is";
  if (const std::optional<Ending>& ending = state.record.ending ? state.record.ending : state.closing)
    return fmt::format("has ended: {}{}{}", to_string(ending->state), ending->reason.empty() ? "" : ", ",
                       ending->reason);
  const KeptEntry* last = entry_of_last_batch(state);
  if (last != nullptr && last->get_if<Added>()->batch->closes) return "is closed";
  return std::nullopt;
}

/// Members need not wait for the disk: if the batch is lost there, they bring it back.
void OpenTasks::append(TaskState& state, Added added) {
  const SeatId owner = added.batch->owner;
  const KeptEntry* last = entry_of_last_batch(state);
  const Duration at = std::max(state.age(context_.now), last == nullptr ? 0s : last->at + 1us);
  const Span span{user_seat, state.journals.count(user_seat), {{at, std::move(added)}}};
  const AgentDirectory::Seats& seats = directory_.seats(state.task());
  for (const auto& [seat, seated] : seats) {
    if (seats.size() > members_told_max && seat != (seats.contains(owner) ? owner : seats.begin()->first)) continue;
    context_.send(directory_.agents().at(seated.instance).connection,
                  Sync{.task = state.task(), .from = board_seat, .to = seat, .spans = {span}, .is_unasked = true});
  }
  tasks_.append(state, {&span, 1});
  followers_.answer(state.task(), true);
}

/// One with cores, and the same as before if it can be, so that a chain stays with its files.
SeatId OpenTasks::next_owner(const TaskState& state) const {
  const KeptEntry* last = entry_of_last_batch(state);
  const SeatId before = last == nullptr ? SeatId{} : last->get_if<Added>()->batch->owner;
  std::tuple<bool, bool, std::uint32_t, SeatId> best;
  for (const auto& [seat, seated] : directory_.seats(state.task())) {
    const std::uint32_t cores = seated.resources.cores;
    if (state.journals.count(seat) > 0) best = std::max(best, {cores > 0, seat == before, cores, seat});
  }
  return std::get<SeatId>(best);
}

}  // namespace artel

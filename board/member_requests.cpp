#include "board/member_requests.hpp"
#include <algorithm>

namespace artel {

void MemberRequests::on_sync(const Address& from, const Sync& sync) {
  TaskState* state = find_unended(sync.task, from);
  if (state == nullptr) return;
  if (sync.direct)
    return context_.send(from, Sync{.task = sync.task, .from = board_seat, .to = sync.from, .direct = true});
  if (tasks_.append(*state, sync.spans)) followers_.answer(sync.task, true);
  // One that has just joined may have missed a batch while it loaded the task.
  const auto opens_a_journal = [&sync](const Span& span) { return span.seat == sync.from && span.first == 0; };
  const bool is_new = state->record.posting.takes_batches && std::ranges::any_of(sync.spans, opens_a_journal);
  if (is_new || sync.ping || sync.rewind || !state->journals.covers(sync.cursors))
    send_journals(from, *state, sync.from, sync.cursors);
  if (sync.ping && state->graph_lost)
    context_.send(from, Lacking{sync.task, sync.from, {state->record.posting.graph.digest}});
}

void MemberRequests::on_conclude(Received& received, const Conclude& conclude) {
  TaskState* state = find_unended(conclude.task, received.from);
  if (state == nullptr || !state->is_open() || !market_.may_conclude(received.from, *state)) return;
  if (conclude.ending.state != TaskStatus::done && conclude.ending.state != TaskStatus::failed) return;
  if (!state->journals.covers(conclude.cursors) ||
      Cursors(conclude.cursors).of(user_seat) < state->journals.count(user_seat))
    return send_journals(received.from, *state, conclude.from, conclude.cursors);
  if (!volunteers_.check_voters(conclude.voters, received.from)) return;
  auto manifest = partial_manifests_.add(conclude.task, received.from, conclude.manifest);
  if (!manifest) {
    const ListCursor cursor = partial_manifests_.cursor(conclude.task, received.from);
    return context_.send(received.from, Lacking{.task = conclude.task, .to = conclude.from, .manifest = cursor});
  }
  Ending ending = conclude.ending;
  ending.manifest = std::move(*manifest);
  tasks_.close(*state, std::move(ending));
  state->deferred.push_back(std::move(received));
}

/// A task that we do not know is not said to have ended: this may be the wrong board, and its members should keep their
/// work.
TaskState* MemberRequests::find_unended(TaskId task, const Address& member) {
  if (tasks_.has_ended(task)) context_.send(member, Ended{task});
  TaskState* state = tasks_.find(task);
  if (state == nullptr) return nullptr;
  return !state->record.ending && state->memory == TaskState::Memory::loaded ? state : nullptr;
}

void MemberRequests::send_journals(const Address& to, const TaskState& state, SeatId seat,
                                   std::span<const Cursor> cursors) {
  Cursors reader(cursors);
  Sync sync{.task = state.task(), .from = board_seat, .to = seat, .cursors = state.journals.cursors()};
  sync.spans = state.journals.take_news(reader, Journals::Detail::snapshot);
  sync.more = state.journals.has_news_for(reader);
  sync.rewind = !state.journals.covers(cursors);
  context_.send(to, std::move(sync));
}

}  // namespace artel

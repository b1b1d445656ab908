#include "board/followers.hpp"

namespace artel {

void Followers::on_read(Received& received, bool may_wait) {
  const Read& read = std::get<Read>(received.message);
  TaskState* state = tasks_.find(read.task);
  if (state == nullptr) return context_.send(received.from, tasks_.refusal_for_missing(read.task));
  if (!tasks_.ensure_loaded(*state, received)) return;

  Cursors reader(read.cursors);
  if (may_wait && read.wait && !state->record.ending && !state->journals.has_news_for(reader))
    return waiting_[read.task].push_back(std::move(received));
  context_.send(received.from, page_of(*state, std::move(reader), read.manifest));
}

void Followers::answer(TaskId task, bool may_wait) {
  const auto reads = waiting_.extract(task);
  if (!reads) return;
  for (Received& read : reads.mapped()) on_read(read, may_wait);
}

void Followers::answer_all() {
  while (!waiting_.empty()) answer(waiting_.begin()->first);
}

Page Followers::page_of(const TaskState& state, Cursors reader, ListCursor manifest) const {
  Page page{.summary = tasks_.summary(state), .spans = state.journals.take_news(reader)};
  page.more = state.journals.has_news_for(reader);
  if (const std::optional<Ending>& ending = state.record.ending; ending && !page.more) {
    page.ending = {ending->state, ending->reason, {}, ending->elapsed, ending->shares, ending->sale, ending->waived};
    page.manifest = next_part(ending->manifest, state.manifest_fingerprint, manifest, context_.config.part_bytes);
  }
  page.sale = state.sale();
  page.write_problem = state.write_problem;
  page.journal_damaged = state.journal_damaged;
  return page;
}

}  // namespace artel

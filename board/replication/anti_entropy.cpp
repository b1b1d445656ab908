#include "board/replication/anti_entropy.hpp"

#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

constexpr std::size_t changes_per_list_max = 10'000;

}  // namespace

void AntiEntropy::serve(Received& received) {
  const Address& from = received.from;
  if (Sibling* sibling = siblings_.find(from); sibling != nullptr) sibling->on_heard();
  std::visit(Overloaded{
                 [&](PullChanges& request) { on_pull_changes(from, request); },
                 [&](ChangeList& list) { on_changes(from, list); },
                 [&](PullTask& request) { on_pull_task(received, request); },
                 [&](TaskCopy& copy) { on_task_copy(from, copy); },
                 [&](ReputationSync& sync) { volunteers_.on_reputation_sync(from, sync); },
                 [](auto&) {},
             },
             received.message);
}

void AntiEntropy::on_closed(const Address& address) {
  Sibling* sibling = siblings_.find(address);
  if (sibling == nullptr) return;
  if (sibling->is_answering()) tasks_.announce_all();
  sibling->on_closed();
}

void AntiEntropy::on_beat() {
  partial_posts_.on_beat();
  partial_manifests_.on_beat();
  for (auto& [address, sibling] : siblings_) {
    const bool was_answering = sibling.is_answering();
    if (sibling.on_beat()) context_.emit(HangUp{address});
    volunteers_.sync_reputations(address);
    if (was_answering && !sibling.is_answering()) tasks_.announce_all();
  }
  siblings_.pull_changes(false);
}

void AntiEntropy::on_committed(TaskState& state, const Committed& committed) {
  const bool is_copy = std::exchange(state.copied_from, std::nullopt).has_value();
  if (!committed.is_written()) return;
  tasks_.change_log().touch(committed.task);
  for (auto& [address, sibling] : siblings_) sibling.pull_again(committed.task);
  if (!is_copy) siblings_.pull_changes(true);
}

void AntiEntropy::start_over() {
  for (auto& [address, sibling] : siblings_) sibling.start_over();
  siblings_.pull_changes(false);
}

void AntiEntropy::on_pull_changes(const Address& from, const PullChanges& request) {
  ChangeList list{.instance = context_.config.instance,
                  .since = request.instance == context_.config.instance ? request.since : 0};
  const auto& changes = tasks_.change_log().by_revision();
  auto change = changes.upper_bound(list.since);
  for (; change != changes.end() && list.mentions.size() < changes_per_list_max; ++change) {
    const TaskState* state = tasks_.find(change->second);
    list.mentions.push_back({.task = change->second,
                             .revision = change->first,
                             .ended_for = state != nullptr ? state->ended_for(context_.now) : std::nullopt,
                             .forgotten = state == nullptr});
  }
  list.more = change != changes.end();
  list.settled = request.instance == context_.config.instance ? request.settled : 0;
  list.settlements = market_.account_book().entered_since(list.settled);
  context_.send(from, std::move(list));
  if (request.has_news) siblings_.pull_changes(false);
}

void AntiEntropy::on_changes(const Address& from, const ChangeList& list) {
  Sibling* sibling = siblings_.find(from);
  if (sibling == nullptr) return;
  if (list.instance == context_.config.instance) {
    // Behind a name, a tunnel or a wildcard, this is the only sure way to know our own address.
    siblings_.erase(from);
    context_.emit(HangUp{from});
    return tasks_.announce_all();
  }
  for (const Settlement& settlement : list.settlements) market_.settle(settlement);
  const bool has_tasks = sibling->on_changes(list);
  const bool has_settlements = sibling->on_settlements(list);
  if ((has_tasks && list.more) || has_settlements) context_.send(from, sibling->request());
  if (has_tasks && list.since == 0) tasks_.announce_all();
}

void AntiEntropy::pull_tasks() {
  for (auto& [address, sibling] : siblings_) {
    while (const std::optional<TaskChange> change = sibling.next_pull()) {
      const TaskId task = change->task;
      const TaskState* state = tasks_.contains(task) ? &tasks_.at(task) : nullptr;
      if (tasks_.is_forgotten(task) || (state != nullptr && state->record.ending)) {
        sibling.drop(task);
      } else if (state != nullptr && !state->is_open()) {
        continue;  // It waits for the disk.
      } else if (change->forgotten || change->ended_for >= context_.config.keep) {
        retention_.forget(task);
        sibling.drop(task);
      } else if (state == nullptr) {
        context_.send(address,
                      PullTask{.task = task, .wants_post = true, .list = partial_posts_.cursor(task, address)});
      } else {
        context_.send(address, PullTask{.task = task,
                                        .cursors = state->journals.cursors(),
                                        .list = partial_manifests_.cursor(task, address)});
      }
    }
  }
}

void AntiEntropy::on_pull_task(Received& received, const PullTask& request) {
  TaskState* state = tasks_.find(request.task);
  if (state == nullptr || !tasks_.ensure_loaded(*state, received)) return;
  TaskCopy copy{.instance = context_.config.instance, .revision = tasks_.change_log().revision_of(request.task)};
  if (request.wants_post) {
    copy.post = Post{state->record.posting, next_part(state->record.shipped, context_.config.instance, request.list,
                                                      context_.config.part_bytes)};
    copy.page.summary = tasks_.summary(*state);
  } else {
    copy.page = followers_.page_of(*state, Cursors(request.cursors), request.list);
  }
  context_.send(received.from, std::move(copy));
}

template <class Item>
std::optional<std::vector<Item>> AntiEntropy::add_part(PartialLists<Item>& lists, TaskId task, const Address& from,
                                                       const Part<Item>& part) {
  const ListCursor before = lists.cursor(task, from);
  std::optional<std::vector<Item>> whole = lists.add(task, from, part);
  if (!whole && lists.cursor(task, from) != before) siblings_.find(from)->pull_again(task);
  return whole;
}

void AntiEntropy::on_task_copy(const Address& from, TaskCopy& copy) {
  Sibling* sibling = siblings_.find(from);
  Page& page = copy.page;
  const TaskId task = copy.post ? copy.post->posting.task : page.summary.task;
  if (sibling == nullptr || tasks_.is_forgotten(task)) return;
  if (copy.post) {
    if (tasks_.contains(task)) return;
    auto files = add_part(partial_posts_, task, from, copy.post->files);
    if (!files) return;
    TaskState& state = tasks_.add(std::move(copy.post->posting), page.summary.age, std::move(*files));
    state.copied_from = from;
    return tasks_.commit(state);
  }

  TaskState* state = tasks_.find(task);
  if (state == nullptr || !state->is_open()) return;
  const bool learned = tasks_.append(*state, page.spans);
  if (learned) followers_.answer(task, true);
  if (page.more) {
    if (learned) sibling->pull_again(task);
  } else if (page.ending) {
    auto manifest = add_part(partial_manifests_, task, from, page.manifest);
    if (!manifest) return;
    page.ending->manifest = std::move(*manifest);
    state->copied_from = from;
    state->closing = std::move(page.ending);
    tasks_.commit(*state);
  } else if (!market_.adopt_sale(*state, from, page.sale)) {
    const bool was_held_back = siblings_.may_know_better(task);
    sibling->on_caught_up(task, copy);
    if (was_held_back) tasks_.announce(task);
  }
}

}  // namespace artel

#include <algorithm>

#include "board/board.hpp"
#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

constexpr std::size_t mentions_per_inventory_max = 10'000;

}  // namespace

void Board::serve_sibling(Received& received) {
  const Address& from = received.from;
  if (const auto sibling = siblings_.find(from); sibling != siblings_.end()) sibling->second.on_heard();
  std::visit(Overloaded{
                 [&](Inquiry& inquiry) { on_inquiry(from, inquiry); },
                 [&](Inventory& inventory) { on_inventory(from, inventory); },
                 [&](Transcribe& request) { on_transcribe(received, request); },
                 [&](Transcript& transcript) { on_transcript(from, transcript); },
                 [&](Hearsay& hearsay) { volunteers_.on_hearsay(from, hearsay); },
                 [](auto&) {},
             },
             received.message);
}

void Board::inquire(bool has_news) {
  for (const auto& [address, sibling] : siblings_) {
    Inquiry inquiry = sibling.inquiry();
    inquiry.has_news = has_news;
    send(address, inquiry);
  }
}

void Board::look_after_siblings() {
  for (auto& [address, sibling] : siblings_) {
    const bool was_answering = sibling.is_answering();
    if (sibling.on_beat()) effects_.emplace_back(HangUp{address});
    volunteers_.compare_notes(address);
    if (was_answering && !sibling.is_answering()) announce_all();
  }
  inquire(false);
}

void Board::on_inquiry(const Address& from, const Inquiry& inquiry) {
  Inventory inventory{.instance = config_.instance, .since = inquiry.instance == config_.instance ? inquiry.since : 0};
  const auto& changes = change_log_.by_revision();
  auto change = changes.upper_bound(inventory.since);
  for (; change != changes.end() && inventory.mentions.size() < mentions_per_inventory_max; ++change) {
    const TaskState* task_state = find(change->second);
    inventory.mentions.push_back({.task = change->second,
                                  .revision = change->first,
                                  .ended_for = task_state != nullptr ? task_state->ended_for(now_) : std::nullopt,
                                  .forgotten = task_state == nullptr});
  }
  inventory.more = change != changes.end();
  inventory.settled = inquiry.instance == config_.instance ? inquiry.settled : 0;
  inventory.settlements = account_book_.entered_since(inventory.settled);
  send(from, std::move(inventory));
  if (inquiry.has_news) inquire(false);
}

void Board::on_inventory(const Address& from, const Inventory& inventory) {
  const auto sibling = siblings_.find(from);
  if (sibling == siblings_.end()) return;
  if (inventory.instance == config_.instance) {
    // Behind a name, a tunnel or a wildcard, this is the only sure way to know our own address.
    siblings_.erase(sibling);
    effects_.emplace_back(HangUp{from});
    return announce_all();
  }
  for (const Settlement& settlement : inventory.settlements) settle(settlement);
  const bool has_tasks = sibling->second.on_inventory(inventory);
  const bool has_settlements = sibling->second.on_settlements(inventory);
  if ((has_tasks && inventory.more) || has_settlements) send(from, sibling->second.inquiry());
  if (has_tasks && inventory.since == 0) announce_all();
}

void Board::follow_leads() {
  for (auto& [address, sibling] : siblings_) {
    while (const std::optional<Mention> lead = sibling.next_lead()) {
      const auto found = task_states_.find(lead->task);
      const TaskState* task_state = found == task_states_.end() ? nullptr : &found->second;
      if (change_log_.is_forgotten(lead->task) || (task_state != nullptr && task_state->record.ending)) {
        sibling.drop_lead(lead->task);
      } else if (task_state != nullptr && !task_state->is_open()) {
        continue;  // It waits for the disk.
      } else if (lead->forgotten || lead->ended_for >= config_.keep) {
        forget(lead->task);
        sibling.drop_lead(lead->task);
      } else if (task_state == nullptr) {
        send(address,
             Transcribe{.task = lead->task, .wants_post = true, .list = partial_posts_.cursor(lead->task, address)});
      } else {
        send(address, Transcribe{.task = lead->task,
                                 .cursors = task_state->journals.cursors(),
                                 .list = partial_manifests_.cursor(lead->task, address)});
      }
    }
  }
}

void Board::on_transcribe(Received& received, const Transcribe& request) {
  TaskState* task_state = find(request.task);
  if (task_state == nullptr || !ensure_loaded(*task_state, received)) return;
  task_state->last_read_beat = beat_;
  Transcript transcript{.instance = config_.instance, .revision = change_log_.revision_of(request.task)};
  if (request.wants_post) {
    transcript.post = Post{task_state->record.posting,
                           next_part(task_state->record.shipped, config_.instance, request.list, config_.part_bytes)};
    transcript.page.summary = summary(*task_state);
  } else {
    transcript.page = page_of(*task_state, Cursors(request.cursors), request.list);
  }
  send(received.from, std::move(transcript));
}

template <class Item>
std::optional<std::vector<Item>> Board::transcribe_part(PartialLists<Item>& lists, TaskId task, const Address& from,
                                                        const Part<Item>& part) {
  const ListCursor before = lists.cursor(task, from);
  std::optional<std::vector<Item>> whole = lists.add(task, from, part);
  if (!whole && lists.cursor(task, from) != before) siblings_.at(from).pursue(task);
  return whole;
}

void Board::on_transcript(const Address& from, Transcript& transcript) {
  const auto sibling = siblings_.find(from);
  Page& page = transcript.page;
  const TaskId task = transcript.post ? transcript.post->posting.task : page.summary.task;
  if (sibling == siblings_.end() || change_log_.is_forgotten(task)) return;
  if (transcript.post) {
    if (task_states_.contains(task)) return;
    auto files = transcribe_part(partial_posts_, task, from, transcript.post->files);
    if (!files) return;
    TaskRecord record{std::move(transcript.post->posting), now_ - page.summary.age, std::nullopt, std::move(*files)};
    TaskState& task_state = task_states_.try_emplace(task, std::move(record)).first->second;
    task_state.copied_from = from;
    return commit(task_state);
  }

  TaskState* task_state = find(task);
  if (task_state == nullptr || !task_state->is_open()) return;
  const bool learned = absorb(*task_state, page.spans);
  if (page.more) {
    if (learned) sibling->second.pursue(task);
  } else if (page.ending) {
    auto manifest = transcribe_part(partial_manifests_, task, from, page.manifest);
    if (!manifest) return;
    page.ending->manifest = std::move(*manifest);
    task_state->copied_from = from;
    task_state->closing = std::move(page.ending);
    commit(*task_state);
  } else if (!adopt_sale(*task_state, from, page.sale)) {
    const bool was_held_back = is_held_back(task);
    sibling->second.on_caught_up(task, transcript);
    if (was_held_back) to_announce_.insert(task);
  }
}

bool Board::is_held_back(TaskId task) const {
  return std::ranges::any_of(siblings_, [task](const auto& sibling) { return sibling.second.may_know_better(task); });
}

std::vector<Address> Board::sources_for(const TaskState& task_state) const {
  std::vector<Address> sources;
  if (task_state.copied_from) sources.push_back(*task_state.copied_from);
  for (const auto& [address, sibling] : siblings_) {
    if (sibling.is_answering() && address != task_state.copied_from) sources.push_back(address);
  }
  return sources;
}

bool Board::gather(TaskState& task_state, const std::vector<Digest>& lacking) {
  std::vector<Address> sources = sources_for(task_state);
  if (task_state.gathering || sources.empty()) return false;
  std::set<Digest> wanted(lacking.begin(), lacking.end());
  std::vector<Blob> files = task_state.files_to_commit();
  std::erase_if(files, [&wanted](const Blob& file) { return wanted.erase(file.digest) == 0; });
  task_state.gathering = file_copies_.start(task_state.record.posting.task, std::move(files), std::move(sources));
  return true;
}

void Board::replace_graph(TaskState& task_state) {
  if (task_state.graph_copy_job) return;
  const Posting& posting = task_state.record.posting;
  if (std::vector<Address> sources = sources_for(task_state); !sources.empty() && !task_state.graph_lost_everywhere) {
    task_state.graph_copy_job = file_copies_.start(posting.task, {posting.graph}, std::move(sources));
  } else if (summary(task_state).state == TaskStatus::waiting && !is_held_back(posting.task)) {
    close(task_state, {TaskStatus::failed, "the board's copy of the task has gone bad; submit it again"});
  }
}

void Board::on(const FileCopied& copied) {
  const std::optional<FileCopies::Report> report = file_copies_.on_copied(copied);
  const auto found = report ? task_states_.find(report->task) : task_states_.end();
  if (found == task_states_.end()) return;
  TaskState& task_state = found->second;
  const bool graph_missing = report->missing.contains(task_state.record.posting.graph.digest);
  if (report->copy_job == task_state.graph_copy_job) {
    task_state.graph_copy_job.reset();
    task_state.graph_lost = graph_missing || report->failed;
    task_state.graph_lost_everywhere = graph_missing;
    to_announce_.insert(report->task);
  } else if (report->copy_job == task_state.gathering) {
    // A sibling's record stands without the files that it has lost itself. A member can still make them again.
    task_state.graph_lost |= graph_missing;
    commit(task_state, task_state.copied_from ? report->missing : std::set<Digest>());
  }
}

}  // namespace artel

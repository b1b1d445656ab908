#include "board/board.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace artel {
namespace {

constexpr std::uint64_t beats_in_memory_after_a_read = 20;

}  // namespace

Board::Board(BoardConfig config) : config_(std::move(config)) {
  if (config_.boards.size() < 2) return;
  // This board is among them, until it has heard its own answer.
  for (const Address& address : config_.boards) siblings_.try_emplace(address, config_.timing.patience);
}

BoardEffects Board::handle(BoardEvent event, TimePoint now) {
  now_ = now;
  std::visit([this](auto& alternative) { this->on(alternative); }, event);
  follow_leads();
  announce_market();
  announce();
  set_timer();
  return std::exchange(effects_, {});
}

void Board::on(Opened& opened) {
  volunteers_.on_opened(opened.reputations);
  for (const TaskId task : opened.forgotten) change_log_.forget(task);
  for (const Settlement& settlement : opened.settlements) account_book_.enter(settlement);
  for (TaskRecord& record : opened.records) {
    if (const auto settlement = settlement_of(record)) settle(*settlement);
    const TaskId task = record.posting.task;
    TaskState& task_state = task_states_.try_emplace(task, std::move(record)).first->second;
    task_state.posted = true;
    change_log_.touch(task);
    market_.update(task);
    if (!task_state.record.ending) recall(task_state);
  }
  for (DamagedRecord& record : opened.damaged) set_aside(std::move(record));
  inquire(true);
  next_beat_ = now_ + config_.timing.heartbeat;
}

void Board::on(Received& received) {
  switch (received.role) {
    case Role::board:
      return serve_sibling(received);
    case Role::user:
      return serve_user(received, true);
    case Role::agent:
      return serve_agent(received);
    case Role::volunteer:
      return volunteers_.serve(received);
  }
}

void Board::on(const Closed& closed) {
  directory_.on_closed(closed.address, to_announce_);
  volunteers_.on_closed(closed.address);
  const auto sibling = siblings_.find(closed.address);
  if (sibling == siblings_.end()) return;
  if (sibling->second.is_answering()) announce_all();
  sibling->second.on_closed();
}

void Board::on(const Woken& /*woken*/) {
  const TimePoint due = std::max(now_, std::exchange(timer_, std::nullopt).value_or(now_));
  turns_ended_ = turns_.expire(due);
  if (due >= next_beat_) on_beat();
}

void Board::set_timer() {
  const TimePoint wake = std::min(next_beat_, turns_.next_expiry().value_or(next_beat_));
  if (timer_ && *timer_ <= wake) return;
  timer_ = wake;
  effects_.emplace_back(WakeAt{wake});
}

void Board::on_beat() {
  ++beat_;
  next_beat_ = now_ + config_.timing.heartbeat;
  directory_.on_beat(config_.timing.patience, to_announce_);
  volunteers_.on_beat(config_.timing.patience);
  partial_posts_.on_beat();
  partial_manifests_.on_beat();
  look_after_siblings();
  note_unknown_tasks();
  look_after_market();
  answer_waiting(waiting_for_agents_, false);
  maybe_vacant_ = in_memory_;
  share_ = share_in_a_busy_pool();
  for (const TaskId task : std::set(in_memory_)) {
    TaskState& task_state = task_states_.at(task);
    answer_waiting(task_state.followers, false);
    if (task_state.graph_lost && task_state.is_open()) replace_graph(task_state);
    if (task_state.record.ending && beat_ > task_state.last_read_beat + beats_in_memory_after_a_read) {
      task_state.unload();
      in_memory_.erase(task);
    }
  }
  sweep_if_due();
}

void Board::on(const Committed& committed) {
  TaskState& task_state = task_states_.at(committed.task);
  if (std::exchange(task_state.write_problem, committed.problem) != committed.problem && !committed.problem.empty())
    log(committed.task, committed.problem, LogLevel::warning);
  const bool siblings_may_help = committed.problem.empty() && !committed.lacking.empty() && !task_state.is_reposted;
  if (siblings_may_help && gather(task_state, committed.lacking)) return;
  task_state.gathering.reset();
  const bool is_copy = std::exchange(task_state.copied_from, std::nullopt).has_value();
  if (committed.is_written()) {
    change_log_.touch(committed.task);
    for (auto& [address, sibling] : siblings_) sibling.pursue(committed.task);
    if (!is_copy) inquire(true);
  }
  if (task_state.selling) return on_sale_committed(task_state, committed);
  task_state.posted ? on_ending_committed(task_state, committed) : on_posting_committed(task_state, committed);
}

void Board::on(Recalled& recalled) {
  TaskState& task_state = task_states_.at(recalled.task);
  if (recalled.damage == Damage::record) return set_aside(task_state);
  if (recalled.damage == Damage::journal && !std::exchange(task_state.journal_damaged, true))
    log(recalled.task, damaged_journal_warning, LogLevel::warning);
  for (const Span& span : recalled.spans) task_state.merge(span);
  task_state.manifest_fingerprint = fingerprint_of(recalled.manifest);
  if (task_state.record.ending) task_state.record.ending->manifest = std::move(recalled.manifest);
  task_state.record.shipped = std::move(recalled.shipped);
  task_state.memory = TaskState::Memory::loaded;
  task_state.last_read_beat = beat_;
  in_memory_.insert(recalled.task);
  to_announce_.insert(recalled.task);
  resume(task_state.deferred);
}

void Board::on(const FileLost& lost) {
  // Members can make results again, and may have copies of inputs. Without the graph, though, nobody else can join.
  for (const TaskId task : in_memory_) {
    TaskState& task_state = task_states_.at(task);
    if (task_state.record.posting.graph.digest == lost.digest) task_state.graph_lost = true;
  }
}

void Board::log(TaskId task, std::string_view what, LogLevel level) {
  effects_.emplace_back(Log{level, fmt::format("task {}: {}", to_string(task), what)});
}

TaskState* Board::find(TaskId task) {
  const auto found = task_states_.find(task);
  return found != task_states_.end() && found->second.posted ? &found->second : nullptr;
}

bool Board::ensure_loaded(TaskState& task_state, Received& request) {
  if (task_state.memory == TaskState::Memory::loaded) return true;
  if (task_state.memory == TaskState::Memory::on_disk) recall(task_state);
  task_state.deferred.push_back(std::move(request));
  return false;
}

void Board::recall(TaskState& task_state) {
  task_state.memory = TaskState::Memory::recalling;
  effects_.emplace_back(Recall{task_state.record.posting.task});
}

void Board::resume(std::vector<Received>& requests) {
  for (Received& request : std::exchange(requests, {})) on(request);
}

bool Board::absorb(TaskState& task_state, std::span<const Span> spans) {
  const TaskId task = task_state.record.posting.task;
  const std::uint64_t demand_before = task_state.demand_revision();
  bool learned = false;
  for (const Span& span : spans) {
    std::optional<Span> added = task_state.merge(span);
    if (!added) continue;
    learned = true;
    effects_.emplace_back(SaveSpan{task, std::move(*added)});
  }
  if (!learned) return false;
  if (task_state.demand_revision() != demand_before) to_announce_.insert(task);
  change_log_.touch(task);
  answer_waiting(task_state.followers, true);
  return true;
}

void Board::close(TaskState& task_state, Ending ending) {
  ending.elapsed = task_state.age(now_);
  if (ending.state != TaskStatus::rejected) ending.sale = task_state.sale();
  // Only an open task needs its place in the queues, and every ending stays in memory.
  if (ending.sale && ending.sale->award) ending.sale->award->booking = {.rented = ending.sale->award->booking.rented};
  task_state.closing = std::move(ending);
  commit(task_state);
}

void Board::commit(const TaskState& task_state, const std::set<Digest>& excused) {
  Commit request{task_state.record};
  request.record.ending = task_state.closing;
  request.record.sale = {};
  for (const Blob& file : task_state.files_to_commit()) {
    if (!excused.contains(file.digest)) request.files.push_back(file.digest);
  }
  effects_.emplace_back(std::move(request));
}

void Board::on_posting_committed(TaskState& task_state, const Committed& committed) {
  if (committed.is_written()) {
    task_state.posted = true;
    market_.update(committed.task);
    const bool is_reposted = std::exchange(task_state.is_reposted, false);
    log(committed.task,
        (is_reposted ? "taken back from its members as " : "posted as ") + task_state.record.posting.name);
    if (set_aside_.erase(committed.task) > 0) return recall(task_state);  // Its journals may have survived.
    task_state.memory = TaskState::Memory::loaded;
    in_memory_.insert(committed.task);
    to_announce_.insert(committed.task);
    return resume(task_state.deferred);
  }
  const std::string reason =
      committed.problem.empty() ? "the board lacks some of the task's files; submit it again" : committed.problem;
  for (const Received& request : task_state.deferred) {
    const auto* repost = std::get_if<Repost>(&request.message);
    repost != nullptr ? send(request.from, Lacking{committed.task, repost->from, committed.lacking})
                      : send(request.from, Refused{reason});
  }
  task_states_.erase(committed.task);
}

void Board::on_ending_committed(TaskState& task_state, const Committed& committed) {
  std::optional<Ending> ending = std::exchange(task_state.closing, std::nullopt);
  if (!committed.is_written()) {
    to_announce_.insert(committed.task);
    for (Received& request : std::exchange(task_state.deferred, {})) {
      if (const auto* conclude = std::get_if<Conclude>(&request.message)) {
        if (committed.lacking.empty()) continue;
        // The rest are named when the member proposes again.
        std::vector<Digest> files = next_part(committed.lacking, 0, {}, config_.part_bytes).items;
        send(request.from, Lacking{committed.task, conclude->from, std::move(files)});
      } else if (committed.problem.empty() || ending->state != TaskStatus::cancelled) {
        on(request);  // A cancellation may succeed where this ending did not.
      } else {
        send(request.from, Refused{committed.problem});
      }
    }
    return;
  }

  log(committed.task, to_string(ending->state));
  task_state.manifest_fingerprint = fingerprint_of(ending->manifest);
  task_state.record.ending = std::move(ending);
  task_state.record.sale = {};
  market_.update(committed.task);
  if (const auto settlement = settlement_of(task_state.record)) settle(*settlement);
  release_parked(task_state);
  task_state.last_read_beat = beat_;
  answer_waiting(task_state.followers, false);
  for (const auto& [seat, seated] : directory_.seats(committed.task)) {
    send(directory_.agents().at(seated.instance).connection, Ended{committed.task});
  }
  resume(task_state.deferred);
}

}  // namespace artel

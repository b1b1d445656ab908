#include "sim/world/user_machine.hpp"

#include <ranges>

#include "lib/journal/batch_log.hpp"
#include "lib/wire/codec.hpp"
#include "lib/wire/posting.hpp"
#include "sim/world/world.hpp"

namespace artel::sim {
namespace {

constexpr Duration repeat_interval = 500ms;

}  // namespace

UserMachine::UserMachine(World& world, std::deque<BoardMachine>& boards)
    : Machine(world, "user", Role::user), boards_(boards) {
  come_up();
}

TaskId UserMachine::submit(Workload workload) {
  const TaskId task{world_.random.next()};
  world_.ledgers.emplace(task, Ledger(task, std::move(workload)));
  post(task, 0);
  return task;
}

void UserMachine::cancel(TaskId task, std::size_t attempt) {
  Ledger& ledger = world_.ledgers.at(task);
  if (ledger.ending) return;
  ledger.cancelled = true;
  world_.network.send(*this, boards_[attempt % boards_.size()].address, Cancel{task});
  after(repeat_interval, [this, task, attempt] { cancel(task, attempt + 1); });
}

void UserMachine::on_received(Received received) {
  const auto* accepted = std::get_if<Accepted>(&received.message);
  if (accepted == nullptr) return;
  const Summary& summary = accepted->summary;
  if (accepted->files) {
    Upload& upload = uploads_.at({summary.task, received.from});
    if (std::exchange(upload.cursor, *accepted->files) == *accepted->files) return;
    return post_to(*std::ranges::find(boards_, received.from, &Machine::address), summary.task, upload.home);
  }
  if (std::exchange(world_.ledgers.at(summary.task).acknowledged, true)) return;
  if (!world_.ledgers.at(summary.task).batches.empty()) add(summary.task);
  for (BoardMachine& board : boards_) {
    if (board.address != received.from && board.is_responsive()) post_to(board, summary.task, summary.home);
  }
}

void UserMachine::post(TaskId task, std::size_t attempt) {
  Ledger& ledger = world_.ledgers.at(task);
  ledger.acknowledged |= std::ranges::any_of(boards_, [task](const auto& board) { return board.has_forgotten(task); });
  if (ledger.acknowledged) return;
  const auto home = static_cast<std::uint32_t>(attempt % boards_.size());
  post_to(boards_[home], task, home);
  after(repeat_interval, [this, task, attempt] { post(task, attempt + 1); });
}

/// It sends the first batch that a board lacks, and goes on until every board has the ending, in case the boards lose
/// some.
void UserMachine::add(TaskId task) {
  const Ledger& ledger = world_.ledgers.at(task);
  const auto has_the_ending = [task](const BoardMachine& board) { return board.has_ended(task); };
  auto left = boards_ | std::views::filter(std::not_fn(&BoardMachine::is_destroyed));
  if (std::ranges::all_of(left, has_the_ending)) return;
  after(ledger.workload.batch_pause, [this, task] { add(task); });
  if (std::ranges::any_of(left, has_the_ending)) return;
  const auto knows_it = [task](BoardMachine& board) { return board.is_up() && board.record(task) != nullptr; };
  std::uint32_t next = 0;
  std::vector<SeatId> owners{SeatId{}};  // Any of these must do, however long ago it has gone.
  for (BoardMachine& board : boards_ | std::views::filter(knows_it)) {
    for (const Span& span : board.journals(task)) {
      if (span.seat != user_seat) owners.push_back(span.seat);
      if (span.seat == user_seat) next = std::max(next, span.first + static_cast<std::uint32_t>(span.entries.size()));
    }
  }
  if (next == ledger.batches.size()) return;
  std::vector<Encoded<Batch>>& sent = batches_sent_[task];
  if (next == sent.size()) {
    Batch batch = ledger.batches[next];
    batch.previous = sent.empty() ? 0 : hash_of(sent.back());
    batch.owner = owners[world_.random.below(owners.size())];
    sent.push_back(encoded(std::move(batch)));
  }
  // A file that only one board has may be lost with that board, and no promise covers that.
  for (BoardMachine& board : boards_) {
    for (const File& file : sent[next]->files) {
      if (file.shipped && board.is_up() && !board.disk.write(file.shipped->digest)) return;
    }
  }
  for (BoardMachine& board : boards_ | std::views::filter(knows_it))
    world_.network.send(*this, board.address, Add{task, next, Added{sent[next]}});
}

void UserMachine::post_to(Machine& board, TaskId task, std::uint32_t home) {
  const Ledger& ledger = world_.ledgers.at(task);
  const Task& posted = ledger.batches.empty() ? ledger.workload.task : ledger.graph->task();
  Post post{posting_for(task, *ledger.graph, ledger.graph_blob)};
  post.posting.user = ledger.workload.user;
  post.posting.home = home;
  std::vector<Blob> files;
  for (const File& file : posted.files) {
    if (file.shipped) files.push_back(*file.shipped);
  }
  Upload& upload = uploads_[{task, board.address}];
  upload.home = home;
  post.files = next_part(files, index_of(task), upload.cursor, world_.part_bytes);
  if (board.is_up()) {
    for (const Blob& file : files) board.disk.write(file.digest);
    board.disk.write(ledger.graph_blob.digest);
  }
  world_.network.send(*this, board.address, std::move(post));
}

}  // namespace artel::sim

#include "sim/board_machine.hpp"

#include "lib/base/overloaded.hpp"
#include "sim/world.hpp"

namespace artel::sim {
namespace {

constexpr Duration database_time = 2ms;

}  // namespace

BoardMachine::BoardMachine(World& world) : Machine(world, "board", Role::board) {}

void BoardMachine::start() {
  if (is_up()) return;
  come_up();
  board_ = std::make_unique<Board>(world_.timing);
  Opened opened;
  for (const auto& [task, saved] : saved_) {
    if (!saved.record) continue;
    TaskRecord& record = opened.records.emplace_back(*saved.record);
    if (record.ending) record.ending->manifest.clear();
  }
  handle(std::move(opened));
}

void BoardMachine::crash(bool power_cut) {
  Machine::crash(power_cut);
  board_.reset();
  if (!power_cut) return;
  for (auto& [task, saved] : saved_) saved.spans.resize(world_.random.between(saved.safe_spans, saved.spans.size()));
}

void BoardMachine::handle(BoardEvent event) {
  for (BoardEffect& effect : board_->handle(std::move(event), now())) {
    std::visit(Overloaded{
                   [this](Send& send) { world_.network.send(*this, send.to, std::move(send.message)); },
                   [this](WakeAt& wake) { set_timer(wake.time, [this] { handle(Woken{}); }); },
                   [this](Log& line) { log(line.text); },
                   [this](Commit& request) { after(database_time, [this, request] { commit(request); }); },
                   [this](SaveSpan& save) { saved_[save.task].spans.push_back(std::move(save.span)); },
                   [this](Recall& recall) {
                     after(database_time, [this, task = recall.task] {
                       const Saved& saved = saved_.at(task);
                       handle(Recalled{task, saved.spans, saved.record->ending.value_or(Ending{}).manifest});
                     });
                   },
               },
               effect);
  }
}

void BoardMachine::commit(const Commit& commit) {
  const TaskId task = commit.record.posting.task;
  Committed committed{.task = task, .problem = disk.full ? "the board's disk is full" : ""};
  for (const Digest& digest : commit.files) {
    if (!disk.files.contains(digest)) committed.lacking.push_back(digest);
  }
  if (committed.problem.empty() && committed.lacking.empty()) {
    Saved& saved = saved_[task];
    saved.record = commit.record;
    saved.safe_spans = saved.spans.size();
    if (commit.record.ending) {
      world_.checker.on_ending(task, *commit.record.ending, disk, saved.spans);
      world_.ledgers.at(task).ending = commit.record.ending;
    }
  }
  handle(std::move(committed));
}

}  // namespace artel::sim

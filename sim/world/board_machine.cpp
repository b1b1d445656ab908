#include "sim/world/board_machine.hpp"

#include "lib/base/overloaded.hpp"
#include "lib/wire/codec.hpp"
#include "sim/soak/audit.hpp"
#include "sim/world/world.hpp"

namespace artel::sim {
namespace {

constexpr Duration database_time = 2ms;

}  // namespace

BoardMachine::BoardMachine(World& world, std::string name) : Machine(world, std::move(name), Role::board) {
  world.boards.push_back(address);
}

void BoardMachine::start() {
  if (is_up() || destroyed_) return;
  come_up();
  board_ = std::make_unique<Board>(BoardConfig{world_.timing, world_.boards, world_.keep, world_.random.next() | 1U,
                                               world_.part_bytes, world_.history_bytes});
  Opened opened{.forgotten = forgotten_, .settlements = settlements_, .reputations = reputations_};
  for (const auto& [task, saved] : saved_) {
    if (!saved.record) continue;
    TaskRecord& record = opened.records.emplace_back(*saved.record);
    record.shipped.clear();
    if (record.ending) record.ending->manifest.clear();
  }
  handle(std::move(opened));
}

void BoardMachine::crash(bool power_cut) {
  Machine::crash(power_cut);
  board_.reset();
  if (!power_cut) return;
  for (auto& [task, saved] : saved_) saved.spans.resize(world_.random.between(saved.safe_spans, saved.spans.size()));
  for (const Digest& digest : std::set(disk.files)) {
    if (synced_.contains(digest) || world_.random.chance(0.5)) continue;
    disk.damaged.insert(digest);
    if (world_.random.chance(0.5)) disk.read(digest);
  }
}

void BoardMachine::destroy() {
  crash(world_.random.chance(0.5));
  log("is gone for good");
  destroyed_ = true;
}

void BoardMachine::lose_disk() {
  crash(false);
  saved_.clear();
  synced_.clear();
  disk = {};
}

const TaskRecord* BoardMachine::record(TaskId task) const {
  const auto saved = saved_.find(task);
  return saved != saved_.end() && saved->second.record ? &*saved->second.record : nullptr;
}

bool BoardMachine::has_ended(TaskId task) const {
  return has_forgotten(task) || (record(task) != nullptr && record(task)->ending);
}

std::set<Digest> BoardMachine::files_of(const TaskRecord& record) {
  std::set<Digest> files{record.posting.graph.digest};
  for (const Blob& file : record.shipped) files.insert(file.digest);
  if (!record.ending) return files;
  for (const ResultFile& result : record.ending->manifest) files.insert(result.blob.digest);
  return files;
}

void BoardMachine::handle(BoardEvent event) {
  for (BoardEffect& effect : board_->handle(std::move(event), now())) {
    std::visit(Overloaded{
                   [this](Send& send) { world_.network.send(*this, send.to, std::move(send.message)); },
                   [this](WakeAt& wake) { set_timer(wake.time, [this] { handle(Woken{}); }); },
                   [this](Log& line) { log(line.text); },
                   [this](Commit& request) { after(database_time, [this, request] { commit(request); }); },
                   [this](CheckFiles& request) { after(database_time, [this, request] { check(request); }); },
                   [this](Secure& request) { after(database_time, [this, request] { secure(request); }); },
                   [this](SaveSpan& save) { saved_[save.task].spans.push_back(std::move(save.span)); },
                   [this](ReplaceSpans& replacement) {
                     Saved& saved = saved_[replacement.task];
                     saved.spans = std::move(replacement.spans);
                     saved.safe_spans = saved.spans.size();
                   },
                   [this](LoadTask& request) { after(database_time, [this, request] { load(request.task); }); },
                   [this](SaveReputations& changed) {
                     std::ranges::move(changed.reputations, std::back_inserter(reputations_));
                   },
                   [this](HangUp& hang_up) { world_.network.hang_up(*this, hang_up.address); },
                   [this](CopyFile& file) { copy(file); },
                   [this](MeasureDisk&) { after(database_time, [this] { handle(DiskMeasured{}); }); },
                   [this](KeepFiles& files) { kept_[files.task].insert(files.digests.begin(), files.digests.end()); },
                   [this](Sweep& request) { after(database_time, [this, request] { sweep(request); }); },
               },
               effect);
  }
}

void BoardMachine::commit(const Commit& commit) {
  Committed committed{.task = commit.record.posting.task};
  const bool is_cancellation = commit.record.ending && commit.record.ending->state == TaskStatus::cancelled;
  if (disk.full && !is_cancellation) committed.problem = "the board's disk is full";
  for (const Digest& digest : commit.files) {
    if (!disk.read(digest)) committed.lacking.push_back(digest);
  }
  if (committed.is_written()) {
    synced_.insert(commit.files.begin(), commit.files.end());
    write(commit.record);
  }
  handle(std::move(committed));
}

void BoardMachine::check(const CheckFiles& request) {
  const auto is_there = [this](const Digest& digest) { return disk.files.contains(digest); };
  handle(FilesChecked{request.request, std::ranges::all_of(request.files, is_there)});
}

void BoardMachine::secure(const Secure& request) {
  if (disk.full) return world_.network.send(*this, request.answer.to, Refused{"the board's disk is full"});
  synced_.insert(request.files.begin(), request.files.end());
  saved_[request.task].safe_spans = saved_[request.task].spans.size();
  world_.network.send(*this, request.answer.to, request.answer.message);
}

void BoardMachine::write(const TaskRecord& record) {
  const TaskId task = record.posting.task;
  require(!has_ended(task), 1, "a task that has ended on a board begins or ends there again");
  Saved& saved = saved_[task];
  if (record.sale.award) audit_award(world_, record, saved.record->sale);
  saved.record = record;
  saved.safe_spans = saved.spans.size();
  if (!record.ending) return;

  // An ending that a board has copied was checked where it was made.
  Ledger& ledger = world_.ledgers.at(task);
  if (ledger.endings.insert(encode(*record.ending)).second)
    world_.checker.on_ending(task, *record.ending, disk, saved.spans);
  if (ledger.ending) return;
  ledger.ending = record.ending;
  ledger.ended = world_.events.now();
}

void BoardMachine::load(TaskId task) {
  const TaskRecord& saved = *record(task);
  handle(TaskLoaded{task, journals(task), saved.ending.value_or(Ending{}).manifest, saved.shipped});
}

void BoardMachine::copy(const CopyFile& file) {
  transfers().request(file.transfer, {file.from, Exchange::Direction::in, {file.blob}},
                      [this, file](TransferOutcome outcome, const std::string& /*problem*/) {
                        handle(FileCopied{file.transfer, outcome});
                      });
}

/// Our files have no dates, so strays stay, and a released file goes even if it has just been uploaded again.
void BoardMachine::sweep(const Sweep& sweep) {
  settlements_.insert(settlements_.end(), sweep.settlements.begin(), sweep.settlements.end());
  std::set<Digest> unneeded;
  for (const Release& file : sweep.released) unneeded.insert(file.digest);
  for (const TaskId task : sweep.forgotten) {
    if (record(task) != nullptr) unneeded.merge(files_of(*record(task)));
    saved_.erase(task);
    if (auto kept = kept_.extract(task)) unneeded.merge(kept.mapped());
    forgotten_.push_back(task);
  }
  for (const Digest& digest : sweep.parked) unneeded.erase(digest);
  for (const auto& [task, digests] : kept_) {
    for (const Digest& digest : digests) unneeded.erase(digest);
  }
  for (const auto& [task, saved] : saved_) {
    if (!saved.record) continue;
    for (const Digest& digest : files_of(*saved.record)) unneeded.erase(digest);
  }
  for (const Digest& digest : unneeded) {
    disk.files.erase(digest);
    synced_.erase(digest);
  }
}

}  // namespace artel::sim

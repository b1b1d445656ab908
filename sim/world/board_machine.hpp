#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "board/board.hpp"
#include "sim/world/machine.hpp"

namespace artel::sim {

/// Hosts the real Board, with a make-believe database.
class BoardMachine : public Machine {
 public:
  BoardMachine(World& world, std::string name);

  void start();
  /// It never starts again.
  void destroy();
  /// It comes back as from a copy that was made before its first task.
  void lose_disk();
  bool is_destroyed() const { return destroyed_; }
  /// A power cut takes spans that no commit has made safe, and takes or cuts short such files.
  void crash(bool power_cut) override;
  const std::vector<Span>& journals(TaskId task) { return saved_[task].spans; }
  /// Null unless it is on the disk.
  const TaskRecord* record(TaskId task) const;
  bool has_forgotten(TaskId task) const { return std::ranges::count(forgotten_, task) > 0; }
  bool has_ended(TaskId task) const;
  bool has_synced(const Digest& digest) const { return synced_.contains(digest); }
  const AccountBook& account_book() const { return board_->account_book(); }
  /// The graph, the shipped files and the results.
  static std::set<Digest> files_of(const TaskRecord& record);

  void on_received(Received received) override {
    if (received.role == Role::user) received.sender = pool_key_name;  // One machine posts and cancels for all users.
    if (const auto* request = std::get_if<Add>(&received.message);
        request != nullptr && record(request->task) != nullptr)
      received.sender = record(request->task)->posting.user;
    handle(std::move(received));
  }
  void on_closed(const Address& closed) override { handle(Closed{closed}); }
  void on_file_lost(const Digest& digest) override {
    synced_.erase(digest);
    handle(FileLost{digest});
  }

 private:
  struct Saved {
    std::optional<TaskRecord> record;
    std::vector<Span> spans;
    std::size_t safe_spans = 0;
  };

  void handle(BoardEvent event);
  void check(const CheckFiles& request);
  void secure(const Secure& request);
  void commit(const Commit& commit);
  void write(const TaskRecord& record);
  void load(TaskId task);
  void copy(const CopyFile& file);
  void sweep(const Sweep& sweep);

  std::unique_ptr<Board> board_;
  std::map<TaskId, Saved> saved_;
  std::set<Digest> synced_;
  std::map<TaskId, std::set<Digest>> kept_;
  std::vector<TaskId> forgotten_;
  std::vector<Settlement> settlements_;
  std::vector<Reputation> reputations_;
  bool destroyed_ = false;
};

}  // namespace artel::sim

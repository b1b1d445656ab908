#pragma once

#include "board/collector.hpp"
#include "board/invitations/invitations.hpp"
#include "board/member_requests.hpp"
#include "board/open_tasks.hpp"
#include "board/recovery.hpp"
#include "board/replication/anti_entropy.hpp"
#include "board/replication/file_repair.hpp"
#include "board/user_requests.hpp"

namespace artel {

/// All that a board decides. It keeps postings, journals and endings, and says who is around; it assigns nothing, and
/// does no I/O. This class hands each event to the parts that it concerns.
class Board {
 public:
  explicit Board(BoardConfig config) : context_{std::move(config)} {}
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  BoardEffects handle(BoardEvent event, TimePoint now);
  bool has_forgotten(TaskId task) const { return tasks_.is_forgotten(task); }
  const AccountBook& account_book() const { return market_.account_book(); }

 private:
  void on(Opened& opened);
  void on(Received& received);
  void on(const Closed& closed);
  void on(const Woken& woken);
  void on(const Committed& committed);
  void on(TaskLoaded& loaded);
  void on(BoardsChanged& changed);
  void on(const FileLost& lost) { file_repair_.on_lost(lost); }
  void on(const FileCopied& copied) { file_repair_.on_copied(copied); }
  void on(FilesChecked& checked) { open_tasks_.on_files_checked(checked); }
  void on(const DiskMeasured& measured) { retention_.on_measured(measured); }
  void on(const Stopping& /*stopping*/) { retention_.on_stopping(); }

  void serve_user(Received& received);
  void serve_agent(Received& received);
  void on_presence(const Address& from, Presence presence);
  void on_ended(TaskState& state);
  void on_beat();
  void set_timer();

  TimePoint next_beat_;
  std::optional<TimePoint> timer_;

  // Each part knows only of parts above it.
  BoardContext context_;
  AgentDirectory directory_;
  Siblings siblings_{context_};
  TaskTable tasks_{context_, directory_};
  Collector collector_{context_, directory_};
  Followers followers_{context_, tasks_};
  VolunteerRegistry volunteers_{context_, directory_};
  Market market_{context_, directory_, tasks_, siblings_, followers_};
  Invitations invitations_{context_, directory_, tasks_, siblings_, market_};
  UserRequests users_{context_, directory_, tasks_, volunteers_};
  OpenTasks open_tasks_{context_, directory_, tasks_, followers_};
  MemberRequests members_{context_, tasks_, followers_, market_, volunteers_};
  Recovery recovery_{context_, directory_, tasks_, siblings_};
  Retention retention_{context_, directory_, tasks_, siblings_, followers_, market_};
  FileRepair file_repair_{context_, tasks_, siblings_};
  AntiEntropy anti_entropy_{context_, tasks_, siblings_, followers_, retention_, market_, volunteers_};
};

}  // namespace artel

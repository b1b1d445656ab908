#pragma once

#include <map>
#include <set>

#include "board/dossier.hpp"

namespace artel {

/// All that a board decides. It keeps postings, journals and endings, and says who is around; it assigns nothing, and
/// does no I/O. board.cpp has its own life, agents.cpp its answers to agents, and users.cpp those to users.
class Board {
 public:
  explicit Board(Timing timing) : timing_(timing) {}

  BoardEffects handle(BoardEvent event, TimePoint now);

 private:
  void on(Opened& opened);
  void on(Received& received);
  void on(const Closed& closed);
  void on(const Woken& woken);
  void on(const Committed& committed);
  void on(Recalled& recalled);
  void on(const FileLost& lost);

  void send(const Address& to, Message message) { effects_.emplace_back(Send{to, std::move(message)}); }
  Dossier* find(TaskId task);
  /// False if the dossier must first come from disk; the request is then handled again when it has.
  bool ensure_loaded(Dossier& dossier, Received& request);
  void recall(Dossier& dossier);
  void resume(std::vector<Received>& requests);
  void close(Dossier& dossier, Ending ending);
  void on_posting_committed(Dossier& dossier, const Committed& committed);
  void on_ending_committed(Dossier& dossier, const Committed& committed);

  void serve_agent(Received& received);
  void on_presence(const Address& from, Presence presence);
  Admission admit(const Presence& applicant, const SeatReport& application);
  Dossier* open_dossier_for(TaskId task, const Address& member);
  void on_sync(const Address& from, const Sync& sync);
  void on_conclude(Received& received, const Conclude& conclude);
  void send_journals(const Address& to, const Dossier& dossier, SeatId seat, std::span<const Cursor> cursors);
  std::vector<Notice> notices() const;
  void announce();

  void serve_user(Received& received, bool may_wait);
  void on_post(Received& received, const Post& post);
  void on_cancel(Received& received, const Cancel& cancel);
  void on_list(const Address& from, const List& list);
  void on_read(Received& received, const Read& read, bool may_wait);
  void on_who_is_there(Received& received, const WhoIsThere& question, bool may_wait);
  void on_drain(Received& received, const Drain& drain, bool may_wait);
  void answer_waiting(std::vector<Received>& requests, bool may_wait_on);
  Summary summary(const Dossier& dossier) const;

  Timing timing_;
  TimePoint now_;
  std::uint64_t beat_ = 0;
  BoardEffects effects_;
  AgentDirectory directory_;
  std::map<TaskId, Dossier> dossiers_;
  std::set<TaskId> in_memory_;  // Every open task, and the ended ones that somebody is reading.
  std::set<TaskId> to_announce_;
  std::vector<Received> waiting_for_agents_;
};

}  // namespace artel

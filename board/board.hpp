#pragma once

#include <map>
#include <set>

#include "board/invitations/turns.hpp"
#include "board/market/accounts.hpp"
#include "board/market/market_book.hpp"
#include "board/partial_lists.hpp"
#include "board/replication/change_log.hpp"
#include "board/replication/sibling.hpp"
#include "board/task_state.hpp"
#include "board/volunteer_desk.hpp"

namespace artel {

/// The most appealing are listed; the rest come up as those fill.
inline constexpr std::size_t notices_per_agent_max = 32;

struct BoardConfig {
  Timing timing;
  std::vector<Address> boards;  // The pool's, this one among them.
  Duration keep = keep_default;
  std::uint64_t instance = 1;  // Never zero, and differs at each start.
  std::size_t part_bytes = part_bytes_default;
};

/// All that a board decides. It keeps postings, journals and endings, and says who is around; it assigns nothing, and
/// does no I/O. board.cpp has its own life and forgetting.cpp the end of its tasks'; agents.cpp, users.cpp and
/// siblings.cpp have its dealings with each of those, notices.cpp whom it invites, sales.cpp the market, and
/// recovery.cpp the tasks whose records it has lost.
class Board {
 public:
  explicit Board(BoardConfig config);
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  BoardEffects handle(BoardEvent event, TimePoint now);
  bool has_forgotten(TaskId task) const { return change_log_.is_forgotten(task); }
  const AccountBook& account_book() const { return account_book_; }

 private:
  void on(Opened& opened);
  void on(Received& received);
  void on(const Closed& closed);
  void on(const Woken& woken);
  void on(const Committed& committed);
  void on(Recalled& recalled);
  void on(const FileLost& lost);
  void on(const FileCopied& copied);

  void on_beat();
  void set_timer();
  void send(const Address& to, Message message) { effects_.emplace_back(Send{to, std::move(message)}); }
  void log(TaskId task, std::string_view what, LogLevel level = LogLevel::info);
  /// Null unless its posting is safe on disk.
  TaskState* find(TaskId task);
  /// False if the task state must first come from disk; the request is then handled again when it has.
  bool ensure_loaded(TaskState& task_state, Received& request);
  void recall(TaskState& task_state);
  void resume(std::vector<Received>& requests);
  /// False if the spans held nothing new.
  bool absorb(TaskState& task_state, std::span<const Span> spans);
  /// The task has ended only once this is on the disk.
  void close(TaskState& task_state, Ending ending);
  /// Its posting, or its ending if it is closing. The record is written even without the `excused` files.
  void commit(const TaskState& task_state, const std::set<Digest>& excused = {});
  void on_posting_committed(TaskState& task_state, const Committed& committed);
  void on_ending_committed(TaskState& task_state, const Committed& committed);

  void serve_agent(Received& received);
  void on_presence(const Address& from, Presence presence);
  Admission admit(const Presence& applicant, const SeatReport& application);
  TaskState* open_task_state_for(TaskId task, const Address& member);
  void on_sync(const Address& from, const Sync& sync);
  void on_conclude(Received& received, const Conclude& conclude);
  void send_journals(const Address& to, const TaskState& task_state, SeatId seat, std::span<const Cursor> cursors);
  bool has_ended(TaskId task);

  /// Zero unless several tasks run, and need over half of the pool between them.
  double share_in_a_busy_pool() const;
  /// Of the tasks with no budget that have room, the most appealing first.
  std::vector<Notice> notices();
  void announce_all() { to_announce_.insert(in_memory_.begin(), in_memory_.end()); }
  void announce();
  std::vector<Notice> notices_for(const Presence& agent, const std::vector<Notice>& notices) const;
  void send_notices(const AgentDirectory::Present& agent, std::vector<Notice> notices);

  /// With `may_wait`, a request that asks to be held until there is news is put by.
  void serve_user(Received& received, bool may_wait);
  void on_post(Received& received, const Post& post);
  void on_cancel(Received& received, const Cancel& cancel);
  void on_list(const Address& from, const List& list);
  void on_read(Received& received, const Read& read, bool may_wait);
  void on_who_is_there(Received& received, const WhoIsThere& question, bool may_wait);
  void on_drain(Received& received, const Drain& drain, bool may_wait);
  void answer_waiting(std::vector<Received>& requests, bool may_wait_on);
  Summary summary(const TaskState& task_state) const;
  Page page_of(const TaskState& task_state, Cursors reader, ListCursor manifest) const;

  void serve_sibling(Received& received);
  void inquire(bool has_news);
  void look_after_siblings();
  void on_inquiry(const Address& from, const Inquiry& inquiry);
  void on_inventory(const Address& from, const Inventory& inventory);
  void follow_leads();
  void on_transcribe(Received& received, const Transcribe& request);
  void on_transcript(const Address& from, Transcript& transcript);
  /// Takes in a part of a list, and asks at once for the next. Gives the list if it is now whole.
  template <class Item>
  std::optional<std::vector<Item>> transcribe_part(PartialLists<Item>& lists, TaskId task, const Address& from,
                                                   const Part<Item>& part);
  /// Nobody is invited to a task on which a sibling may know better.
  bool is_held_back(TaskId task) const;
  std::vector<Address> sources_for(const TaskState& task_state) const;
  /// Asks the siblings for files, and then commits again. False if there is nobody to ask, or they have been asked.
  bool gather(TaskState& task_state, const std::vector<Digest>& lacking);
  void replace_graph(TaskState& task_state);

  void on_trade(const Address& from, market::Trade& trade);
  /// Whether this board sells the task: its home does, or else the next board in the pool's order that answers.
  bool speaks_for(const TaskState& task_state) const;
  bool may_sell(TaskId task) const;
  void on_browse(const Address& from, const market::Browse& browse);
  void on_proposal(const Address& from, market::Proposal& proposal);
  /// False unless a sibling's sale replaces ours.
  bool adopt_sale(TaskState& task_state, const Address& from, std::optional<market::Sale>& sale);
  void commit_sale(TaskState& task_state, TaskState::Selling selling);
  void on_sale_committed(TaskState& task_state, const Committed& committed);
  void look_after_market();
  /// Takes the tasks with a budget out of those to announce.
  void announce_market();
  Demand vacancy_for(const Presence& agent, const TaskState& task_state) const;
  /// Dismisses a member whose cluster no longer has the award.
  void check_seat(const Address& from, const Presence& agent, const SeatReport& report);
  bool may_conclude(const Address& member, const TaskState& task_state) const;

  void set_aside(DamagedRecord record);
  /// Drops a task state that could not be recalled. A sibling or a member may bring the task back.
  void set_aside(TaskState& task_state);
  /// Whether every other board has just shown that it does not have the task.
  bool siblings_lack(TaskId task) const;
  Refused refusal_for_missing(TaskId task) const;
  void note_unknown_tasks();
  /// Agents work on it, and no board has it.
  bool is_lost(TaskId task) const;
  void ask_for_posting(const Address& member, TaskId task, SeatId seat);
  void on_repost(Received& received, const Repost& repost);

  /// Its task state, if it has one, must not be waiting for the disk.
  void forget(TaskId task);
  void settle(const Settlement& settlement);
  void release_parked(const TaskState& task_state);
  void sweep_if_due();

  BoardConfig config_;
  TimePoint now_;
  std::uint64_t beat_ = 0;
  TimePoint next_beat_;
  std::optional<TimePoint> timer_;
  BoardEffects effects_;
  AgentDirectory directory_;
  VolunteerDesk volunteers_{effects_, directory_, config_.instance};
  std::map<TaskId, TaskState> task_states_;
  struct SetAside {
    Summary summary;
    TimePoint since;
  };
  std::map<TaskId, SetAside> set_aside_;           // Their records are damaged.
  std::set<TaskId> in_memory_;                     // Every open task, and the ended ones that somebody is reading.
  std::map<TaskId, std::uint64_t> unknown_since_;  // The beat from which agents have reported seats in each.
  PartialLists<Blob> partial_posts_;
  PartialLists<ResultFile> partial_manifests_;
  std::set<TaskId> to_announce_;
  std::set<TaskId> maybe_vacant_;  // Most open tasks are full, and are looked at only with news and at each beat.
  double share_ = 0;               // As of the last beat.
  Turns turns_;
  std::set<TaskId> turns_ended_;
  std::vector<Received> waiting_for_agents_;
  AccountBook account_book_;
  MarketBook market_{task_states_, directory_, now_};
  std::multiset<std::string> clusters_being_sold_;  // Their latest awards wait for the disk.
  bool has_lots_to_call_ = false;

  ChangeLog change_log_;
  std::map<Address, Sibling> siblings_;
  FileCopies file_copies_{effects_};

  Sweep next_sweep_;
  TimePoint sweep_due_ = TimePoint::min();
  TimePoint idle_sweep_due_ = TimePoint::min();
};

}  // namespace artel

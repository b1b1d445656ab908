#pragma once

#include "board/followers.hpp"
#include "board/market/accounts.hpp"
#include "board/market/market_book.hpp"
#include "board/replication/siblings.hpp"

namespace artel {

/// All that a board does about budgets and rewards: it makes brokers' sales final, holds members to the awards, and
/// keeps the accounts. The rest of the board knows the market only through this class.
class Market {
 public:
  struct News {
    const AgentDirectory::Present* agent = nullptr;
    bool is_called = false;          // As a broker.
    bool has_queue_changed = false;  // Its cluster's.
  };

  Market(BoardContext& context, const AgentDirectory& directory, TaskTable& tasks, const Siblings& siblings,
         Followers& followers)
      : context_(context), directory_(directory), tasks_(tasks), siblings_(siblings), followers_(followers) {}

  void on_opened(const std::vector<Settlement>& stored);
  /// Also once the task is forgotten or set aside.
  void on_record_changed(TaskId task);
  void on_beat();

  void on_trade(const Address& from, market::Trade& trade);
  /// False unless a sibling's sale replaces ours.
  bool adopt_sale(TaskState& state, const Address& from, std::optional<market::Sale>& sale);
  Deferred on_sale_committed(TaskState& state, const Committed& committed);

  /// Takes the tasks with a budget out of those to announce.
  std::vector<News> take_news();
  std::vector<Notice> notices_for(const Presence& agent) const { return book_.notices_for(agent); }
  std::optional<market::Contract> on_admitted(TaskId task, std::uint64_t instance);
  /// Dismisses a member whose cluster no longer has the award.
  void check_seat(const AgentDirectory::Present& agent, const SeatReport& report);
  bool may_conclude(const Address& member, const TaskState& state) const;

  void settle(const Settlement& settlement);
  std::vector<Settlement> take_unsaved_settlements() { return std::exchange(unsaved_settlements_, {}); }
  const AccountBook& account_book() const { return account_book_; }

 private:
  /// Whether this board sells the task: its home does, or else the next board in the pool's order that answers.
  bool is_seller_of(const TaskState& state) const;
  bool may_sell(TaskId task) const;
  void on_list_lots(const Address& from, const market::ListLots& request);
  void on_proposal(const Address& from, market::Proposal& proposal);
  void commit_sale(TaskState& state, TaskState::Selling selling);

  BoardContext& context_;
  const AgentDirectory& directory_;
  TaskTable& tasks_;
  const Siblings& siblings_;
  Followers& followers_;
  MarketBook book_{tasks_.all(), directory_, context_.now};
  std::multiset<std::string> clusters_being_sold_;  // Their latest awards wait for the disk.
  bool has_lots_to_call_ = false;
  AccountBook account_book_;
  std::vector<Settlement> unsaved_settlements_;
};

}  // namespace artel

#pragma once

#include <list>
#include <map>
#include <set>

#include "agent/roles/hosted_role.hpp"
#include "agent/roles/market/options.hpp"

namespace artel::market {

/// Sells a board's tasks in rounds, one task at a time, so that each quote counts the awards before it. Only a board
/// makes an award final, so a broker may die at any step, and several may work at once.
class Broker : public HostedRole {
 public:
  Broker(Node& node, BrokerOptions options) : node_(node), options_(options) {}

  bool take(AgentEvent& event) override;
  void advance() override;
  std::optional<TimePoint> next_wake() const override;
  void describe(AgentInfo& agent) const override;
  bool is_busy() const override { return round_.has_value(); }

 private:
  enum class Step : std::uint8_t { listing, tendering, proposing };
  struct Item {
    Lot lot;
    std::map<std::uint64_t, Answer> answers;  // By provider.
  };
  struct Winner {
    std::uint64_t provider = 0;
    std::string cluster;
  };
  struct Round {
    Address board;
    Step step = Step::listing;
    std::uint64_t number = 0;  // Of the question that is out.
    TimePoint timeout;
    TimePoint listed;  // When the lots had their ages.
    std::vector<Seller> providers;
    std::list<Item> items;            // The one that is being proposed comes first.
    std::set<std::uint64_t> awaited;  // Providers.
    std::set<std::uint64_t> asked;
    std::optional<Winner> proposed;
  };

  void on_lots(Lots lots);
  void on_answers(Answers answers);
  void on_proposal_answer(const ProposalAnswer& reply);
  void on_closed(const Address& address);

  void begin_round();
  void begin_step(Step step);
  void fall_silent(const Seller& provider);
  void go_on();
  /// False if no answer is to be waited for.
  bool tender();
  /// False if the task is left for a later round.
  bool propose();
  Terms terms_of(const Item& item) const;
  std::vector<Bid> bids_on(const Item& item) const;
  double priority(const Item& item) const;

  Node& node_;
  BrokerOptions options_;
  std::map<Address, TimePoint> rounds_due_;  // By board.
  std::optional<Round> round_;
  /// Providers that let a tender time out. They are asked once a round, but not waited for until they have answered.
  std::set<std::uint64_t> silent_;
  std::map<TaskId, TimePoint> put_off_since_;
};

}  // namespace artel::market

#pragma once

#include <map>
#include <memory>

#include "agent/roles/hosted_role.hpp"
#include "agent/roles/market/options.hpp"

namespace artel::market {

/// Answers brokers for some clusters. It asks the board for their queues each time, so it has nothing to lose but its
/// markup.
class Provider : public HostedRole {
 public:
  Provider(Node& node, ProviderOptions options)
      : node_(node), options_(std::move(options)), pricer_(options_.pricing) {}

  bool take(AgentEvent& event) override;
  void on_beat() override;
  void advance() override;
  void describe(AgentInfo& agent) const override;

 private:
  struct Request {
    Address broker;
    Tender tender;
    TimePoint since;
    std::uint64_t beat = 0;
    std::optional<std::vector<Queue>> queues;
  };
  /// A task that we have been asked about.
  struct KnownLot {
    std::optional<SeatId> loading;
    std::shared_ptr<const Graph> graph;
    std::string problem;
    Blob blob;
    std::uint64_t beat = 0;
    std::optional<bool> offered_the_budget;  // None until we have made an offer.
  };

  void on_tender(const Address& broker, Tender tender);
  void on_outcome(const Outcome& outcome);
  bool on_graph_loaded(const GraphLoaded& loaded);
  bool is_ready(const Request& request) const;
  Answer answer(const Lot& lot, const Request& request);

  Node& node_;
  ProviderOptions options_;
  Pricer pricer_;
  std::map<std::uint64_t, Request> requests_;  // By the number of our ListQueues.
  std::map<TaskId, KnownLot> known_lots_;
};

}  // namespace artel::market

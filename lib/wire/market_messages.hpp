#pragma once

#include <variant>

#include "lib/market/sale.hpp"

// Nothing here is repeated: a round that loses a message is given up, and the board calls for another.
namespace artel::market {

// ---- Between a board and a broker. ----

/// "I have tasks for sale."
struct Call {
  ARTEL_POSITIONS()
};

/// Answered by Lots.
struct ListLots {
  std::uint64_t number = 0;

  ARTEL_FIELDS(number)
};

/// A task that is for sale.
struct Lot {
  TaskId task{};
  std::uint32_t sale = 0;  // The number that its sale would have.
  Amount budget = 0;
  std::optional<Duration> deadline;
  Duration age{};
  double work = 0;
  std::string user;
  Blob graph;
  std::string seal;

  ARTEL_FIELDS(task, sale, budget, deadline, age, work, user, graph, seal)
};

struct Seller {
  std::uint64_t instance = 0;
  std::string name;
  Address address;

  ARTEL_FIELDS(instance, name, address)
};

struct Lots {
  std::uint64_t number = 0;
  std::vector<Lot> lots;  // Oldest first.
  std::vector<Seller> providers;

  ARTEL_FIELDS(number, lots, providers)
};

/// Answered by ProposalAnswer, once an accepted one is safe on the board's disk.
struct Proposal {
  std::uint64_t number = 0;
  TaskId task{};
  Sale sale;

  ARTEL_FIELDS(number, task, sale)
};

struct ProposalAnswer {
  std::uint64_t number = 0;
  bool accepted = false;

  ARTEL_FIELDS(number, accepted)
};

// ---- Between a broker and a provider. ----

/// Answered by Answers.
struct Tender {
  std::uint64_t number = 0;
  std::uint64_t provider = 0;  // Its instance.
  std::uint32_t board = 0;     // That has the lots, by its place in the pool file.
  std::vector<Lot> lots;

  ARTEL_FIELDS(number, provider, board, lots)
};

/// One offer with its booking, or else a miss for each cluster.
struct Answer {
  TaskId task{};
  std::vector<Bid> bids;
  std::optional<Booking> booking;

  bool is_offer() const { return booking && bids.size() == 1; }
  ARTEL_FIELDS(task, bids, booking)
};

struct Answers {
  std::uint64_t number = 0;
  std::uint64_t provider = 0;
  std::vector<Answer> answers;

  ARTEL_FIELDS(number, provider, answers)
};

/// To each provider that made an offer.
struct Outcome {
  TaskId task{};
  bool won = false;

  ARTEL_FIELDS(task, won)
};

// ---- Between a provider and a board. ----

/// Answered by Queues.
struct ListQueues {
  std::uint64_t number = 0;
  std::vector<std::string> clusters;

  ARTEL_FIELDS(number, clusters)
};

struct Queue {
  std::string cluster;
  std::vector<Machine> machines;
  std::uint64_t last_place = 0;

  ARTEL_FIELDS(cluster, machines, last_place)
};

struct Queues {
  std::uint64_t number = 0;
  std::vector<Queue> queues;

  ARTEL_FIELDS(number, queues)
};

/// A kind's position is its number on the wire: only ever append.
struct Trade {
  std::variant<Call, ListLots, Lots, Proposal, ProposalAnswer, Tender, Answers, Outcome, ListQueues, Queues> kind;

  ARTEL_POSITIONS(kind)
};

}  // namespace artel::market

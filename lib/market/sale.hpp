#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/amount.hpp"
#include "lib/plan/offer.hpp"

// What the market's parties tell each other, and what a board keeps of it.
namespace artel::market {

/// A quote is made between two heartbeats, in time that grows with the task.
inline constexpr std::uint32_t quoted_subtasks_max = 100'000;
inline constexpr std::size_t served_clusters_max = 64;

/// An agent's part in the market.
struct Participant {
  std::string cluster;  // Empty if it is in none.
  Amount price = 0;     // Of one core for one second.
  std::string pricing;  // Empty unless it is a provider...
  std::vector<std::string> serves;
  std::string policy;  // ...or a broker.

  ARTEL_FIELDS(cluster, price, pricing, serves, policy)
};

/// One agent of a cluster, behind all the work that has been sold to it.
struct Machine {
  std::uint64_t instance = 0;
  std::string name;
  Offer offer;              // Without the cores that tasks with no budget hold.
  std::uint32_t cores = 0;  // With them.
  Amount price = 0;
  std::vector<Duration> free_in;  // For each core of the offer, rising.

  ARTEL_FIELDS(instance, name, offer, cores, price, free_in)
};

/// What a task adds to one machine's queue.
struct Allotment {
  std::uint64_t instance = 0;
  std::vector<Duration> cores;  // In the order of the machine's `free_in`.

  ARTEL_POSITIONS(instance, cores)
};

/// Where and when a quote has a subtask run: from the quote, and in an award, from the posting.
struct Slot {
  SubtaskId subtask{};
  std::uint64_t instance = 0;
  Duration start{};
  Duration end{};

  ARTEL_POSITIONS(subtask, instance, start, end)
};

/// How a cluster would do a task.
struct Booking {
  std::vector<Allotment> stints;
  std::vector<Slot> slots;          // Of a large task, only the last to end.
  std::vector<std::string> rented;  // Tags that the cluster lacks. Sorted.
  std::uint64_t behind = 0;         // The place of the last award in the queue that it counted.

  ARTEL_FIELDS(stints, slots, rented, behind)
};

/// A provider's word on one task and one cluster. It is an offer if it has no hindrance and meets the terms.
struct Bid {
  std::string provider;
  std::string cluster;
  Amount price = 0;
  Duration takes{};       // From the quote, with the wait in the queue.
  std::string hindrance;  // Why there is no quote: "has no agent".
  bool for_now = false;   // The hindrance may soon pass.

  ARTEL_FIELDS(provider, cluster, price, takes, hindrance, for_now)
};

struct Award {
  Bid bid;
  Booking booking;
  std::uint64_t place = 0;  // Rises along the cluster's queue. The board fills it in.

  ARTEL_FIELDS(bid, booking, place)
};

/// A broker's decision on a task. Each board accepts one for each number.
struct Sale {
  std::uint32_t number = 0;  // Zero before the first. It rises when a task is sold again.
  std::string broker;
  Duration at{};               // From the posting. The board fills it in.
  std::optional<Award> award;  // None for a rejection.
  std::vector<Bid> bids;       // The offers, cheapest first; then the misses, nearest first.

  ARTEL_FIELDS(number, broker, at, award, bids)
};

/// What a member is told of the award as it is admitted.
struct Contract {
  struct Reservation {
    Slot slot;
    std::string agent;

    ARTEL_POSITIONS(slot, agent)
  };
  std::vector<std::string> rented;
  std::vector<Reservation> reservations;  // For the machines that are still there.

  ARTEL_FIELDS(rented, reservations)
};

}  // namespace artel::market

#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "agent/node/node.hpp"
#include "lib/trust/voting.hpp"

namespace artel {

/// What a successful run made. Its files are in the verifier's store.
struct Yield {
  std::vector<Blob> outputs;
  std::vector<Piece> pieces;
  bool operator==(const Yield&) const = default;

  std::vector<Blob> files() const;
};

/// Sorts the results of each case into equal groups: by their digests, or else by the subtask's `compare` command.
class Comparer {
 public:
  struct Sorted {
    trust::Ticket ticket{};
    std::optional<trust::Answer> answer;  // None if it could not be compared.
  };
  /// The `compare` command cannot be started.
  struct Stuck {
    trust::CaseId id{};
    Failure failure;
  };

  Comparer(Node& node, std::uint32_t slots) : node_(node), slots_(slots) {}

  /// `run` must stay where it is until the case is forgotten.
  void add(trust::CaseId id, const StartRun& run, trust::Ticket ticket, Yield yield, bool is_own);
  void forget(trust::CaseId id);
  void on_run_ended(const RunEnded& ended);
  std::vector<Sorted> take_sorted() { return std::exchange(sorted_, {}); }
  std::vector<Stuck> take_stuck() { return std::exchange(stuck_, {}); }

  const Yield& yield_of(trust::CaseId id, trust::Answer answer) const;
  /// How `compare` last said that two results differ.
  std::optional<Failure> last_objection(trust::CaseId id) const;
  void keep_wanted(trust::CaseId id, std::unordered_set<Digest>& expendable) const;

 private:
  struct Entrant {
    trust::Ticket ticket{};
    Yield yield;
    bool is_own = false;
    std::size_t group = 0;  // The next to be compared with.
  };
  struct Sorting {
    const StartRun* run = nullptr;
    std::vector<Yield> groups;  // One of each, our own if we have one.
    std::vector<std::pair<Yield, std::size_t>> seen;
    std::deque<Entrant> entrants;
    std::optional<RunId> comparison;
    std::optional<Failure> objection;
  };

  void advance();
  /// False if the first entrant needs a comparison.
  bool sort_unaided(Sorting& sorting);
  void admit(Sorting& sorting, std::optional<std::size_t> group);
  void compare(trust::CaseId id, Sorting& sorting);

  Node& node_;
  std::uint32_t slots_;
  std::map<trust::CaseId, Sorting> sortings_;
  std::set<trust::CaseId> waiting_;  // For a slot.
  std::map<RunId, trust::CaseId> comparisons_;
  std::vector<Sorted> sorted_;
  std::vector<Stuck> stuck_;
};

}  // namespace artel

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
struct RunResult {
  std::vector<Blob> outputs;
  std::vector<Piece> pieces;
  bool operator==(const RunResult&) const = default;

  std::vector<Blob> files() const;
};

/// Puts the results of each workunit into equal groups: by their digests, or else by the subtask's `compare` command.
class Comparer {
 public:
  struct Grouped {
    trust::Ticket ticket{};
    std::optional<trust::Answer> answer;  // None if it could not be compared.
  };
  /// The `compare` command cannot be started.
  struct Stuck {
    trust::WorkunitId id{};
    Failure failure;
  };

  Comparer(Node& node, std::uint32_t slots) : node_(node), slots_(slots) {}

  /// `run` must stay where it is until the workunit is forgotten.
  void add(trust::WorkunitId id, const StartRun& run, trust::Ticket ticket, RunResult result, bool is_own);
  void forget(trust::WorkunitId id);
  void on_run_ended(const RunEnded& ended);
  std::vector<Grouped> take_grouped() { return std::exchange(grouped_, {}); }
  std::vector<Stuck> take_stuck() { return std::exchange(stuck_, {}); }

  const RunResult& result_of(trust::WorkunitId id, trust::Answer answer) const;
  /// How `compare` last said that two results differ.
  std::optional<Failure> last_difference(trust::WorkunitId id) const;
  void keep_wanted(trust::WorkunitId id, std::unordered_set<Digest>& expendable) const;

 private:
  struct Ungrouped {
    trust::Ticket ticket{};
    RunResult result;
    bool is_own = false;
    std::size_t group = 0;  // The next to be compared with.
  };
  struct Grouping {
    const StartRun* run = nullptr;
    std::vector<RunResult> groups;  // One of each, our own if we have one.
    std::vector<std::pair<RunResult, std::size_t>> seen;
    std::deque<Ungrouped> ungrouped;
    std::optional<RunId> comparison;
    std::optional<Failure> difference;
  };

  void advance();
  /// False if the first ungrouped result needs a comparison.
  bool group_by_digest(Grouping& grouping);
  void place(Grouping& grouping, std::optional<std::size_t> group);
  void compare(trust::WorkunitId id, Grouping& grouping);

  Node& node_;
  std::uint32_t slots_;
  std::map<trust::WorkunitId, Grouping> groupings_;
  std::set<trust::WorkunitId> waiting_;  // For a slot.
  std::map<RunId, trust::WorkunitId> comparisons_;
  std::vector<Grouped> grouped_;
  std::vector<Stuck> stuck_;
};

}  // namespace artel

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/journal/entry.hpp"
#include "lib/journal/lineage.hpp"
#include "lib/journal/listings.hpp"

namespace artel {

/// Keeps a task's graph in step with the verdicts on its `until` loops. The open loop is expanded somewhat ahead, so
/// that its rounds are planned and handed over in bulk; each waits for the verdict before it.
class Loops {
 public:
  Loops(Listings& listings, const Lineage& lineage)
      : listings_(listings), lineage_(lineage), growing_(listings.growing()) {}

  void reconsider(SubtaskId subtask);

  /// Ends the open loop if a round has said so, or else expands more of it if that is due.
  std::optional<Growth> grow();

  /// Opens a loop again whose end no longer stands.
  std::optional<Growth> retire();

  /// It must outlive this object, or the next.
  Growth adopt(const Settled& settled);

  /// The snapshot in force. It is empty at first.
  const Settled& settled() const { return *settled_; }

  /// How many have been adopted.
  std::uint64_t snapshots() const { return snapshots_; }

  /// Null once all have ended.
  const UntilLoop* open() const;

  /// The round of the open loop that is under way, if any is expanded.
  std::optional<Round> current() const;

  /// No verdict before it is outstanding.
  bool is_reached(Round round) const;

  /// Why the open loop cannot go on, if all its rounds have passed.
  std::string why_stuck() const;

  // Rounds for entries.
  /// That of a subtask, if it is in one.
  Round stamp_of(SubtaskId subtask) const;
  /// No round of the graph is later, nor has been.
  Round horizon() const { return horizon_; }

  /// Of a loop that is open.
  const GrowingGraph& growing() const { return *growing_; }

 private:
  const Graph& graph() const { return listings_.graph(); }
  bool is_running_out() const;
  Growth restart(LoopState loops);

  static const Settled nothing_;

  Listings& listings_;
  const Lineage& lineage_;
  GrowingGraph* growing_;
  const Settled* settled_ = &nothing_;
  std::vector<FileId> ends_;   // Of the loops that have ended since the snapshot.
  std::optional<Round> last_;  // It has made its file.
  Round reached_{};            // The latest in which a subtask has passed.
  Round horizon_{};
  std::uint64_t snapshots_ = 0;
};

}  // namespace artel

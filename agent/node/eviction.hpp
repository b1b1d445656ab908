#pragma once

#include <unordered_set>
#include <vector>

#include "agent/node/node.hpp"

namespace artel {

/// Keeps an agent's files within its budget, and paces its way back from a full disk. Each relapse doubles the wait,
/// so that work goes to nodes with room.
class Eviction {
 public:
  explicit Eviction(Node& node) : node_(node) {}

  void on_beat();
  bool is_due(bool is_a_member) const;
  /// Takes some of the files that no task wants out of the cache, and returns them to be deleted. `on_room_made` must
  /// follow.
  std::vector<Digest> discard_among(const std::unordered_set<Digest>& unwanted);
  void on_room_made(bool enough);

 private:
  enum class Pass : std::uint8_t { none, trimming, clearing };

  Node& node_;
  Pass pass_ = Pass::none;
  bool clearing_due_ = false;
  std::uint64_t beats_full_ = 0;
  std::uint64_t beats_well_ = 0;
  std::uint64_t beats_to_wait_ = 2;
  std::uint64_t trim_above_ = 0;  // A look walks every task's files, so between beats it takes some growth.
  bool warned_ = false;
};

}  // namespace artel

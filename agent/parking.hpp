#pragma once

#include <map>
#include <optional>
#include <vector>

#include "agent/node/node.hpp"

namespace artel {

/// Puts the node's costly files on a board before its agent leaves for good, so that later tasks can reuse them.
class Parking {
 public:
  explicit Parking(Node& node) : node_(node) {}

  /// Call it once the agent has left its last seat. True once nothing is left to do.
  bool advance();
  void on_transferred(const Transferred& transferred);

 private:
  void begin();
  void name_files() const;

  Node& node_;
  std::optional<std::vector<CostlyFile>> left_;  // The next one last.
  std::map<std::pair<Address, TaskId>, KeepFiles> names_;
  std::map<TransferId, Address> uploads_;
};

}  // namespace artel

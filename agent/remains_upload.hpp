#pragma once

#include <map>

#include "agent/node/node.hpp"

namespace artel {

/// Puts what failed runs had written on their boards. It outlasts a seat, since a failure often ends the task.
class RemainsUpload {
 public:
  explicit RemainsUpload(Node& node) : node_(node) {}

  void advance();
  void on_transferred(const Transferred& transferred);
  bool is_idle() const { return uploads_.empty(); }

 private:
  Node& node_;
  std::map<TransferId, std::pair<Address, KeepFiles>> uploads_;
};

}  // namespace artel

#pragma once

#include <map>

#include "agent/node/node.hpp"

namespace artel {

/// Puts stored files on a board for a user who has asked for them, whichever task they are of.
class Collections {
 public:
  explicit Collections(Node& node) : node_(node) {}

  void on_collect(const Address& board, Collect request);
  void on_transferred(const Transferred& transferred);

 private:
  Node& node_;
  std::map<TransferId, Upload> uploads_;
};

}  // namespace artel

#pragma once

#include "lib/net/messenger.hpp"
#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {

/// A messenger, and all that it has reported.
struct Node {
  Node(Loop& loop, const Pool& pool)
      : messenger(loop, pool,
                  {.on_received = [this](Received event) { received.push_back(std::move(event)); },
                   .on_closed = [this](const Closed& event) { closed.push_back(event.address); },
                   .on_denied = [this](const Address&, const std::string& reason) { denials.push_back(reason); }}) {}

  std::vector<Received> received;
  std::vector<Address> closed;
  std::vector<std::string> denials;
  Messenger messenger;
};

/// A pool on loopback, with all its nodes on one loop.
struct Network {
  Network() { make_pool(keys.path(), {"127.0.0.1:0"}); }

  Pool pool(Role role) const {
    Pool loaded = load_pool(pool_file_in(keys.path(), role));
    loaded.boards = {board_address};
    return loaded;
  }
  void until(const std::function<bool()>& condition) { await(loop, condition); }

  Scratch keys;
  Loop loop;
  Address board_address = "127.0.0.1:0";
};

}  // namespace artel::test

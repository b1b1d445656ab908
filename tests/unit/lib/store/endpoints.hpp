#pragma once

#include <map>

#include "lib/store/digest.hpp"
#include "lib/store/transfers.hpp"
#include "lib/transfer/messages.hpp"
#include "tests/unit/lib/net/network.hpp"
#include "tests/unit/lib/net/relay.hpp"

namespace artel::test {

using enum TransferOutcome;

inline constexpr std::size_t large = 3'000'000;

/// A node with a store.
struct Endpoint : Node {
  Endpoint(Network& network, Role role, Duration stall = 60s, const fs::path& folder = {})
      : Node(network.loop, network.pool(role)),
        lock(folder.empty() ? scratch.path() : folder),
        store(folder.empty() ? scratch.path() : folder),
        address(messenger.listen("127.0.0.1:0")),
        transfers(network.loop, messenger, {store, stall, [this](FileLost file) { lost.push_back(file.digest); }}) {}

  Scratch scratch;
  StoreLock lock;
  Store store;
  Address address;
  std::vector<Digest> lost;
  Transfers transfers;
};

struct Endpoints : Network {
  Transfers::Completion noting(TransferId id) {
    return [this, id](TransferOutcome outcome, const std::string& why) {
      CHECK(outcomes.emplace(id, outcome).second);
      problem = why;
    };
  }

  Network& with_board_at(const Address& address) {
    board_address = address;
    return *this;
  }

  TransferId next_id() { return TransferId{++last_id}; }

  TransferId fetch(Endpoint& into, const Blob& blob, const Address& from, FetchTerms terms = {}) {
    const TransferId id = next_id();
    into.transfers.fetch(id, blob, from, noting(id), terms);
    return id;
  }

  TransferId upload(Endpoint& from, const Blob& blob, const Address& to) {
    const TransferId id = next_id();
    from.transfers.upload(id, blob, to, noting(id));
    return id;
  }

  TransferOutcome outcome_of(TransferId id) {
    until([&] { return outcomes.contains(id); });
    return outcomes.at(id);
  }

  std::map<TransferId, TransferOutcome> outcomes;
  std::string problem;
  std::uint64_t last_id = 0;
};

struct TwoAgents : Endpoints {
  Endpoint source{*this, Role::agent};
  Endpoint fetcher{*this, Role::agent};
};

/// The board is reached through a relay.
struct AgentAndBoard : Endpoints {
  explicit AgentAndBoard(Duration stall = 60s) : board(*this, Role::board, stall) {}

  Endpoint board;
  Relay relay{loop, board.address};
  Endpoint agent{with_board_at(relay.address()), Role::agent};
};

/// In all of its partial files.
inline std::uintmax_t bytes_arrived_at(const Endpoint& endpoint) {
  std::uintmax_t bytes = 0;
  for (const fs::path& folder : {endpoint.store.partials(), endpoint.store.unfinished()}) {
    for (const fs::directory_entry& partial : fs::directory_iterator(folder)) {
      std::error_code gone;
      const std::uintmax_t size = partial.file_size(gone);
      if (!gone) bytes += size;
    }
  }
  return bytes;
}

/// Stores a directory of files with these sizes. The same place and size give the same bytes.
inline Blob tree_in(const Endpoint& endpoint, const std::vector<std::size_t>& sizes) {
  const Scratch folder;
  for (std::size_t place = 0; place < sizes.size(); ++place)
    write_file(folder / std::to_string(10'000 + place), random_bytes(sizes[place], place));
  return endpoint.store.adopt_directory(list_directory(folder.path()), false).blob;
}

inline bool has_whole_tree(const Endpoint& endpoint, const Blob& tree) {
  const Scratch folder;
  endpoint.store.unpack(tree, folder / "out");
  return blob_of_directory(list_directory(folder / "out")) == tree;
}

}  // namespace artel::test

#include "lib/store/transfers.hpp"

#include <map>

#include "lib/store/digest.hpp"
#include "lib/transfer/messages.hpp"
#include "tests/unit/lib/net/network.hpp"
#include "tests/unit/lib/net/relay.hpp"

namespace artel::test {
namespace {

using enum TransferOutcome;

constexpr std::size_t large = 3'000'000;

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
std::uintmax_t bytes_arrived_at(const Endpoint& endpoint) {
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
Blob tree_in(const Endpoint& endpoint, const std::vector<std::size_t>& sizes) {
  const Scratch folder;
  for (std::size_t place = 0; place < sizes.size(); ++place)
    write_file(folder / std::to_string(10'000 + place), random_bytes(sizes[place], place));
  return endpoint.store.adopt_directory(list_directory(folder.path()), false).blob;
}

bool has_whole_tree(const Endpoint& endpoint, const Blob& tree) {
  const Scratch folder;
  endpoint.store.unpack(tree, folder / "out");
  return blob_of_directory(list_directory(folder / "out")) == tree;
}

/// The board has a file, and its first half is on the way down a chain of three: `agent`, `second` and `third`.
struct RelayChain : AgentAndBoard {
  void start() {
    relay.allow(large / 2);
    transfers = {fetch(agent, blob, board_address, {.place = 10}), fetch(second, blob, agent.address, {.place = 20}),
                 fetch(third, blob, second.address, {.place = 30})};
    until([&] { return bytes_arrived_at(third) > large / 3; });
  }

  Endpoint second{*this, Role::agent};
  Endpoint third{*this, Role::agent};
  Blob blob = board.store.put(random_bytes(large));
  std::vector<TransferId> transfers;
};

}  // namespace

TEST_CASE_FIXTURE(TwoAgents, "files of every size arrive, however many are asked for at once") {
  std::vector<std::size_t> sizes{0, bulk::chunk_bytes, bulk::chunk_bytes + 1, 2 * bulk::chunk_bytes, 3 * large};
  for (std::size_t size = 1; size < 200'000; size += 2000) sizes.push_back(size);
  std::map<TransferId, Blob> blobs;
  for (const std::size_t size : sizes) {
    const Blob blob = source.store.put(random_bytes(size));
    blobs[fetch(fetcher, blob, source.address)] = blob;
  }
  for (const auto& entry : blobs) {
    CHECK(outcome_of(entry.first) == done);
    CHECK(fetcher.store.read(entry.second.digest).size() == entry.second.size);
  }
}

TEST_CASE_FIXTURE(TwoAgents, "a source that lacks a file, or finds it damaged, reports it lost") {
  const Blob blob = source.store.put(random_bytes(large));
  SUBCASE("gone") { source.store.remove(blob.digest); }
  SUBCASE("altered") { write_file(source.store.path_of(blob.digest), random_bytes(large, 2)); }
  SUBCASE("cut short") { fs::resize_file(source.store.path_of(blob.digest), 10); }
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == missing);
  CHECK(source.lost == std::vector{blob.digest});
  CHECK(source.store.list().empty());
  CHECK(fetcher.store.list().empty());
  CHECK(fetcher.lost.empty());
  CHECK(fs::is_empty(fetcher.store.partials()));
}

TEST_CASE_FIXTURE(TwoAgents, "asking wrongly for a sound file does not cost the source its copy") {
  Blob blob = source.store.put("sound");
  ++blob.size;
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == interrupted);
  CHECK(source.store.has(blob.digest));
}

TEST_CASE_FIXTURE(TwoAgents, "an agent takes no uploads, and serves no user") {
  const Blob blob = source.store.put("private");
  CHECK(outcome_of(upload(source, blob, fetcher.address)) == interrupted);
  CHECK_MENTIONS(problem, "only a board");
  Endpoint user(*this, Role::user);
  CHECK(outcome_of(fetch(user, blob, source.address)) == interrupted);
  CHECK_MENTIONS(problem, "only agents");
}

TEST_CASE_FIXTURE(TwoAgents, "transfers can be stopped, whether running or waiting") {
  const Blob blob = source.store.put(random_bytes(large));
  std::vector<TransferId> ids(40);
  for (TransferId& id : ids) id = fetch(fetcher, blob, source.address);
  for (const TransferId id : ids) fetcher.transfers.stop(id);
  CHECK(outcomes.empty());
  for (const TransferId id : ids) CHECK(outcome_of(id) == interrupted);
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == done);
}

TEST_CASE_FIXTURE(AgentAndBoard, "an upload is sent only if the board has no intact copy") {
  relay.allow(10 * large);
  const Blob blob = agent.store.put(random_bytes(large));
  CHECK(outcome_of(upload(agent, blob, board_address)) == done);
  const std::size_t once = relay.passed();
  CHECK(outcome_of(upload(agent, blob, board_address)) == done);
  CHECK(relay.passed() < once + 1000);

  write_file(board.store.path_of(blob.digest), random_bytes(large, 2));
  CHECK(outcome_of(upload(agent, blob, board_address)) == done);
  CHECK(board.store.read(blob.digest).size() == large);
}

TEST_CASE_FIXTURE(AgentAndBoard, "an intact copy does not pass for an upload that misstates its size") {
  relay.allow(10 * large);
  const Blob blob = board.store.put(random_bytes(large));
  write_file(agent.store.path_of(blob.digest), random_bytes(large - 1));
  CHECK(outcome_of(upload(agent, {blob.digest, large - 1}, board_address)) != done);
  CHECK(board.store.read(blob.digest).size() == large);
}

TEST_CASE_FIXTURE(AgentAndBoard, "a user's own files go up and come down, and are never removed") {
  relay.allow(large);
  Node user(loop, pool(Role::user));
  Transfers transfers(loop, user.messenger, {.stall = 60s});
  const Scratch home;
  write_file(home / "in", "#!/bin/sh");
  fs::permissions(home / "in", fs::perms::owner_all);
  const Blob blob = blob_of_file(home / "in");

  write_file(home / "out", "different");
  transfers.upload_file(TransferId{1}, blob, board_address, home / "out", noting(TransferId{1}));
  CHECK(outcome_of(TransferId{1}) == missing);
  CHECK(read_file(home / "out") == "different");

  transfers.upload_file(TransferId{2}, blob, board_address, home / "in", noting(TransferId{2}));
  CHECK(outcome_of(TransferId{2}) == done);
  transfers.fetch_to_file(TransferId{3}, blob, board_address, home / "out", noting(TransferId{3}));
  CHECK(outcome_of(TransferId{3}) == done);
  CHECK(blob_of_file(home / "out") == blob);
}

TEST_CASE_FIXTURE(AgentAndBoard, "a transfer cut halfway fails at once, stores nothing, and can be tried again") {
  const Blob blob = board.store.put(random_bytes(large));
  relay.allow(large / 2);
  const TransferId id = fetch(agent, blob, board_address);
  until([&] { return bytes_arrived_at(agent) > 0; });
  relay.cut();
  CHECK(outcome_of(id) == interrupted);
  CHECK_MENTIONS(problem, "connection");
  CHECK(fs::is_empty(agent.store.partials()));
  CHECK(agent.store.list().empty());

  relay.allow(2 * large);
  CHECK(outcome_of(fetch(agent, blob, board_address)) == done);
  CHECK(agent.closed.empty());
  CHECK(board.closed.empty());
}

TEST_CASE_FIXTURE(AgentAndBoard, "silence ends a transfer, but a link too slow for one chunk in that time does not") {
  Endpoint hasty(*this, Role::agent, 1s);
  const Blob blob = board.store.put(random_bytes(bulk::chunk_bytes));
  Timer drip(loop, [&] {
    relay.allow(2500);
    drip.set_after(50ms);
  });
  CHECK(outcome_of(fetch(hasty, blob, board_address)) == interrupted);
  CHECK_MENTIONS(problem, "no bytes moved");
  drip.set_after({});
  CHECK(outcome_of(fetch(hasty, blob, board_address)) == done);
}

TEST_CASE_FIXTURE(RelayChain, "a file is passed on as it arrives, and is in no store until it is whole") {
  start();
  CHECK(outcomes.empty());
  for (const Endpoint* endpoint : {&agent, &second, &third}) CHECK(endpoint->store.list().empty());
  relay.allow(large);
  for (const TransferId id : transfers) CHECK(outcome_of(id) == done);
  for (const Endpoint* endpoint : {&agent, &second, &third})
    CHECK(endpoint->store.read(blob.digest) == random_bytes(large));
}

TEST_CASE_FIXTURE(RelayChain,
                  "an unfinished file goes only to those with a later place, so no chain can close into a ring") {
  start();
  agent.transfers.stop(transfers[0]);
  CHECK(outcome_of(transfers[0]) == interrupted);
  CHECK(outcome_of(fetch(agent, blob, third.address, {.place = 10})) == missing);
  CHECK(outcome_of(fetch(agent, blob, third.address)) == missing);
  CHECK(outcomes.size() == 3);

  fetch(agent, blob, third.address, {.place = 40});
  CHECK(outcome_of(transfers[1]) == interrupted);
}

TEST_CASE_FIXTURE(RelayChain, "a change of source fetches only the rest, and those behind do not notice") {
  start();
  relay.cut();
  CHECK(outcome_of(transfers[0]) == interrupted);
  const std::size_t before = relay.passed();
  relay.allow(large);
  CHECK(outcome_of(fetch(agent, blob, board_address, {.place = 10})) == done);
  CHECK(relay.passed() - before < large * 3 / 4);
  CHECK(outcome_of(transfers[2]) == done);
  CHECK(third.store.read(blob.digest) == random_bytes(large));
}

TEST_CASE_FIXTURE(RelayChain, "a whole file is served, and not what is left of a fetch of it") {
  start();
  agent.transfers.stop(transfers[0]);
  CHECK(outcome_of(transfers[0]) == interrupted);
  agent.store.put(random_bytes(large));
  Endpoint late(*this, Role::agent);
  CHECK(outcome_of(fetch(late, blob, agent.address, {.place = 40})) == done);
}

TEST_CASE_FIXTURE(RelayChain, "a damaged file that was passed on is kept by nobody") {
  write_file(board.store.path_of(blob.digest), random_bytes(large, 2));
  start();
  relay.allow(large);
  CHECK(outcome_of(transfers[0]) == missing);
  CHECK(outcome_of(transfers[1]) == interrupted);
  CHECK(outcome_of(transfers[2]) == interrupted);
  for (const Endpoint* endpoint : {&agent, &second, &third}) {
    CHECK(endpoint->store.list().empty());
    CHECK(fs::is_empty(endpoint->store.partials()));
  }
  second.store.put(random_bytes(large));
  CHECK(outcome_of(fetch(third, blob, second.address, {.place = 30})) == done);
}

TEST_CASE_FIXTURE(AgentAndBoard, "a file that nobody goes on fetching lets go of those behind, and is cleared away") {
  Endpoint hasty(*this, Role::agent, 400ms);
  Endpoint behind(*this, Role::agent);
  const Blob blob = board.store.put(random_bytes(large));
  relay.allow(large / 2);
  const TransferId first = fetch(hasty, blob, board_address, {.place = 1});
  const TransferId second = fetch(behind, blob, hasty.address, {.place = 2});
  CHECK(outcome_of(first) == interrupted);
  CHECK(outcome_of(second) == interrupted);
  CHECK_MENTIONS(problem, "no longer getting the file");
  until([&] { return fs::is_empty(hasty.store.partials()); });
}

TEST_CASE_FIXTURE(TwoAgents, "a spare serves one reader, who may do with it as it likes") {
  Blob blob = source.store.put(random_bytes(large));
  blob.executable = true;
  REQUIRE(outcome_of(fetch(fetcher, blob, source.address, {.with_spare = true})) == done);
  REQUIRE(fs::exists(fetcher.store.spare_of(blob)));
  const Scratch folder;
  for (const char* name : {"first", "second"}) {
    fetcher.store.copy_out(blob, folder / name);
    CHECK(fs::is_empty(fetcher.store.partials()));
    CHECK(blob_of_file(folder / name) == blob);
    write_file(folder / name, "scribbled");
  }
}

TEST_CASE_FIXTURE(TwoAgents, "a damaged file leaves no spare") {
  const Blob blob = source.store.put(random_bytes(large));
  write_file(source.store.path_of(blob.digest), random_bytes(large, 2));
  CHECK(outcome_of(fetch(fetcher, blob, source.address, {.with_spare = true})) == missing);
  CHECK(fs::is_empty(fetcher.store.partials()));
}

TEST_CASE_FIXTURE(TwoAgents, "a spare that nobody takes is cleared away") {
  Endpoint hasty(*this, Role::agent, 500ms);
  const Blob blob = source.store.put(random_bytes(large));
  REQUIRE(outcome_of(fetch(hasty, blob, source.address, {.with_spare = true})) == done);
  until([&] { return fs::is_empty(hasty.store.partials()); });
  CHECK(hasty.store.has(blob.digest));
}

TEST_CASE_FIXTURE(TwoAgents, "a request to start at a file's end, or beyond, is refused") {
  const Blob blob = source.store.put(random_bytes(large));
  Node asker(loop, pool(Role::agent));
  std::vector<bulk::Message> answers;
  asker.messenger.set_bulk_handlers({.on_received = [&](auto&&... given) {
    answers.push_back(bulk::decode(std::get<sizeof...(given) - 1>(std::tie(given...))).message);
  }});
  for (const std::uint64_t offset : {blob.size, 1000 * bulk::chunk_bytes}) {
    asker.messenger.send_bulk(source.address, bulk::encode({offset, bulk::Get{blob, offset}}));
  }
  until([&] { return answers.size() == 2; });
  for (const bulk::Message& answer : answers) CHECK_MENTIONS(std::get<bulk::Verdict>(answer).problem, "no chunk");
}

TEST_CASE("an upload that was abandoned can be cleared away, and is not at once") {
  AgentAndBoard network(200ms);
  network.relay.allow(large / 2);
  network.upload(network.agent, network.agent.store.put(random_bytes(large)), network.board_address);
  network.until([&] { return bytes_arrived_at(network.board) > 0; });
  network.board.store.remove_unfinished();
  CHECK(bytes_arrived_at(network.board) > 0);
  network.until([&] {
    network.board.store.remove_unfinished(0s);
    return fs::is_empty(network.board.store.unfinished());
  });
  CHECK(network.board.store.list().empty());
}

TEST_CASE("a destination's full disk is told apart, and is no trouble once there is room") {
  Scratch disk;
  if (!disk.become_small_disk()) return;
  Endpoints network;
  Endpoint board(network, Role::board, 60s, disk.path());
  Endpoint agent(network.with_board_at(board.address), Role::agent);
  for (const std::size_t size : {std::size_t{10'000}, std::size_t{500'000}}) {
    const Blob blob = agent.store.put(random_bytes(size));
    disk.fill_disk();
    CHECK(network.outcome_of(network.upload(agent, blob, board.address)) == disk_full);
    disk.free_disk();
    CHECK(network.outcome_of(network.upload(agent, blob, board.address)) == done);
  }
  CHECK(fs::is_empty(board.store.partials()));
}

TEST_CASE("mangled and random bytes are refused, or else decode to a sound message") {
  const Blob blob{digest_of("x"), 1};
  const std::vector<bulk::Message> samples{bulk::Pulse{},
                                           bulk::Get{blob},
                                           bulk::Offer{blob},
                                           bulk::Mismatch{},
                                           bulk::Credit{1, 2},
                                           bulk::Chunk{7, "bytes"},
                                           bulk::Verdict{missing, "why"}};
  Random random(1);
  for (std::uint64_t round = 0; round < 10'000; ++round) {
    const std::string sound = bulk::encode({round, samples[round % samples.size()]});
    REQUIRE(bulk::encode(bulk::decode(sound)) == sound);
    const std::string bytes = random.chance(0.8) ? mangled(sound, random) : '\1' + random_bytes(round % 40, round);
    std::string again;
    try {
      again = bulk::encode(bulk::decode(bytes));
    } catch (const InputError&) {
      continue;
    }
    REQUIRE(bulk::encode(bulk::decode(again)) == again);
  }
}

TEST_CASE_FIXTURE(TwoAgents, "a directory arrives whole, whichever of its files are there already") {
  Random random(1);
  std::vector<std::size_t> sizes{large / 2, 0, 5, 300'000, 0, 70'000, 1, large / 4, 9};
  for (int version = 0; version < 25; ++version) {
    const Blob tree = tree_in(source, sizes);
    CHECK(outcome_of(fetch(fetcher, tree, source.address)) == done);
    CHECK(has_whole_tree(fetcher, tree));
    for (std::size_t& size : sizes) size += random.chance(0.25) ? 1 : 0;
  }
}

TEST_CASE_FIXTURE(TwoAgents, "a directory whose index takes several chunks arrives") {
  std::vector<std::size_t> sizes(6000, 0);
  sizes.back() = large;
  const Blob tree = tree_in(source, sizes);
  CHECK(outcome_of(fetch(fetcher, tree, source.address)) == done);
  CHECK(source.store.parts_of(tree.digest).front().size > bulk::chunk_bytes);
  CHECK(fetcher.store.is_intact(tree.digest));
}

TEST_CASE_FIXTURE(TwoAgents, "a file that is the stream of a directory stays a file") {
  source.store.copy_out(tree_in(source, {large}), source.scratch / "stream");
  const Blob file = source.store.adopt_file(source.scratch / "stream").blob;
  CHECK(outcome_of(fetch(fetcher, file, source.address)) == done);
  CHECK(fetcher.store.read(file.digest).size() == file.size);
}

TEST_CASE_FIXTURE(TwoAgents, "a source finds the damaged file in its directory, and reports the directory lost") {
  const Blob tree = tree_in(source, {large / 2, large / 2});
  write_file(source.store.trees().open(tree.digest).path_of(1), random_bytes(large / 2, 7));
  CHECK(outcome_of(fetch(fetcher, tree, source.address)) == missing);
  CHECK(source.lost == std::vector{tree.digest});
  CHECK(fetcher.store.list().empty());
  CHECK(fs::is_empty(fetcher.store.trees().shared()));
}

TEST_CASE_FIXTURE(AgentAndBoard, "only the new files of a directory are sent, either way") {
  bool is_upload = false;
  SUBCASE("up") { is_upload = true; }
  SUBCASE("down") { is_upload = false; }
  Endpoint& from = is_upload ? agent : board;
  Endpoint& to = is_upload ? board : agent;
  tree_in(to, {large, large, 0, large});
  const Blob tree = tree_in(from, {large, large, 2, large});
  relay.allow(2 * bulk::chunk_bytes);
  CHECK(outcome_of(is_upload ? upload(agent, tree, board_address) : fetch(agent, tree, board_address)) == done);
  CHECK(has_whole_tree(to, tree));
}

TEST_CASE_FIXTURE(AgentAndBoard, "a transfer that was cut goes on where it stopped") {
  Blob blob;
  SUBCASE("a file") { blob = board.store.put(random_bytes(3 * large)); }
  SUBCASE("a directory") { blob = tree_in(board, {large / 2, 5 * large / 2}); }
  relay.allow(2 * large);
  const TransferId first = fetch(agent, blob, board_address);
  until([&] { return agent.transfers.position_of(first) > 3 * large / 2; });
  relay.cut();
  CHECK(outcome_of(first) == interrupted);
  relay.allow(2 * large);
  CHECK(outcome_of(fetch(agent, blob, board_address)) == done);
  CHECK(agent.store.is_intact(blob.digest));
  CHECK(fs::is_empty(agent.store.unfinished()));
}

TEST_CASE_FIXTURE(TwoAgents, "what a cut transfer left is not believed") {
  const Blob blob = source.store.put(random_bytes(large));
  write_file(fetcher.store.unfinished() / (to_string(blob.digest) + ".part"), random_bytes(large / 2, 2));
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == interrupted);
  CHECK(outcome_of(fetch(fetcher, blob, source.address)) == done);
  CHECK(fetcher.store.read(blob.digest) == random_bytes(large));
}

TEST_CASE_FIXTURE(RelayChain, "a directory is passed on as it arrives") {
  blob = tree_in(board, {1000, large - 100'000, 0, 90'000});
  start();
  relay.allow(large);
  for (const TransferId transfer : transfers) CHECK(outcome_of(transfer) == done);
  CHECK(has_whole_tree(third, blob));
}

}  // namespace artel::test

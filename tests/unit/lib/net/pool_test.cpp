#include "lib/net/pool.hpp"

#include "lib/base/error.hpp"
#include "lib/net/address.hpp"
#include "lib/net/pool_key.hpp"
#include "lib/net/seal.hpp"
#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {
namespace {

struct PoolFolder : Scratch {
  PoolFolder() { make_pool(path(), {"head:7000"}); }

  Pool load_edited(const std::string& from, const std::string& to) const {
    std::string text = read_file(*this / "user.pool");
    write_file(*this / "edited", text.replace(text.find(from), from.size(), to));
    return load_pool(*this / "edited");
  }
  std::string refusal_of(const std::string& from, const std::string& to) const {
    return complaint<InputError>([&] { load_edited(from, to); });
  }
};

}  // namespace

TEST_CASE("addresses are read in each of their forms") {
  for (const char* text : {"head:7000", "10.0.0.1:0", "[::1]:65535", "[fe80::1%eth0]:1"}) {
    CHECK(to_address(parse_address(text)) == text);
  }
  CHECK(to_address(parse_address("::1", 5)) == "[::1]:5");
  CHECK(to_address(parse_address("*", 5)) == "0.0.0.0:5");
  for (const char* text :
       {"", "head", ":1", "head:", "head:65536", "head:-1", "::1:5", "[x]:1", "a;b:1", "tcp://a:1"}) {
    CHECK_THROWS_AS(parse_address(text), InputError);
  }
  for (const char* text : {"/00000000000000ff", "a:1,[::1]:2/ffffffffffffffff"}) {
    CHECK(to_address(parse_endpoints(text)) == text);
  }
  for (const char* text : {"/", "/0", "a:1/x", "a:1,/1", "a:1,a:2,a:3,a:4,a:5,a:6,a:7,a:8,a:9"}) {
    CHECK_THROWS_AS(parse_endpoints(text), InputError);
  }
  CHECK(host_toward({resolve({"localhost"}), 7000}) == "127.0.0.1");
}

TEST_CASE_FIXTURE(PoolFolder, "a new pool has a private file for each role, and is never overwritten") {
  for (const Role role : {Role::board, Role::agent, Role::user}) {
    const Pool pool = load_pool(pool_file_in(path(), role));
    CHECK(pool.own.role == role);
    CHECK(pool.boards == std::vector<Address>{"head:7000"});
    CHECK(fs::status(pool.file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
  fs::remove(*this / "pool.key");
  CHECK_MENTIONS(complaint<InputError>([&] { make_pool(path(), {"head:1"}); }), "already exists");
  CHECK_FALSE(fs::exists(*this / "pool.key"));
}

TEST_CASE_FIXTURE(PoolFolder, "a pool file can be saved with other boards, or by another editor") {
  Pool pool = load_pool(*this / "user.pool");
  pool.boards = {"[::1]:9"};
  save_pool(pool, pool.file);
  CHECK(load_edited("{\n", "\xEF\xBB\xBF{\r\n\"added later\": 1,").boards == pool.boards);
}

TEST_CASE_FIXTURE(PoolFolder, "a bad pool file is refused with its cause") {
  CHECK_MENTIONS(refusal_of("\"artel_pool\": 1", "\"artel_pool\": 2"), "format 2");
  CHECK_MENTIONS(refusal_of("\"role\": \"user\"", "\"role\": \"board\""), "not signed");
  CHECK_MENTIONS(refusal_of("\"name\": \"user\"", "\"name\": \"other\""), "not signed");
  CHECK_MENTIONS(refusal_of("head:7000", "head"), "no port");
  CHECK_MENTIONS(refusal_of("\"boards\":", "boards:"), "line 3");
  CHECK_MENTIONS(refusal_of("{", std::string(100'000, '[')), "too deep");
  CHECK_MENTIONS(complaint<InputError>([&] { load_pool(*this / "absent"); }), "No such file");
  CHECK_MENTIONS(complaint<InputError>([&] { load_pool(path()); }), "Is a directory");
  CHECK_MENTIONS(complaint<ConnectionError>([&] { require_role(load_pool(*this / "user.pool"), Role::agent); }),
                 (*this / "agent.pool").native());
}

TEST_CASE_FIXTURE(PoolFolder, "a seal holds for one task and one graph, and only while its user is in good standing") {
  const Pool user = load_pool(*this / "user.pool");
  const TaskId task{7};
  const Digest graph{{1}};
  const std::string seal = seal_task(user, task, graph);
  Revocations revocations;
  const auto refusal = [&](const std::string& shown, TaskId id, const Digest& digest) {
    return complaint<InputError>([&] { signer_of(shown, id, digest, user.pool_key, revocations); });
  };
  CHECK(signer_of(seal, task, graph, user.pool_key, revocations) == "user");
  CHECK_MENTIONS(refusal(seal, TaskId{8}, graph), "not the one that 'user' signed");
  CHECK_MENTIONS(refusal(seal, task, Digest{{2}}), "not the one that 'user' signed");
  CHECK_MENTIONS(refusal("", task, graph), "no user signed");
  CHECK_MENTIONS(refusal(seal.substr(0, seal.size() - 1), task, graph), "cut short");
  CHECK_MENTIONS(refusal(seal_task(load_pool(*this / "board.pool"), task, graph), task, graph), "is no user");
  CHECK_MENTIONS(refusal(seal_task(load_pool(PoolFolder() / "user.pool"), task, graph), task, graph), "not signed");
  revocations = revoke(path(), "user").all;
  CHECK_MENTIONS(refusal(seal, task, graph), "revoked");
}

TEST_CASE_FIXTURE(PoolFolder, "revocations merge in any order, and only if the pool's key signed them") {
  const Key pool_key = load_pool(*this / "user.pool").pool_key;
  const Revocations older = revoke(path(), "user").all;
  const Revocations newer = revoke(path(), "agent").all;
  Revocations known;
  CHECK(known.merge(newer.encode(), pool_key));
  CHECK_FALSE(known.merge(older.encode(), pool_key));
  CHECK_THROWS_AS(known.merge(revoke(PoolFolder().path(), "board").all.encode(), pool_key), InputError);
  CHECK(known.encode() == newer.encode());
}

}  // namespace artel::test

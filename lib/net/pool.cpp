#include "lib/net/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/net/address.hpp"
#include "lib/net/crypto.hpp"
#include "lib/net/pool_key.hpp"
#include "lib/net/private_file.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::uint64_t pool_version = 1;
constexpr std::size_t pool_file_bytes_max = std::size_t{8} << 20U;
constexpr int pool_file_depth_max = 16;
constexpr std::size_t boards_max = 16;

// ---- Writing ----

Json to_json(const Credential& credential) {
  return {{"name", credential.name},
          {"role", to_string(credential.role)},
          {"public_key", to_hex(credential.public_key)},
          {"signing_key", to_hex(credential.signing_key)},
          {"signature", to_hex(credential.signature)}};
}

void write_changes(Json& json, const BoardChanges& changes) {
  if (changes.size() == 0) return;
  const std::string bytes = changes.encode();
  json["board_changes"] = to_hex(std::vector<std::uint8_t>(bytes.begin(), bytes.end()));
}

// ---- Reading ----

Json parse_json(const std::string& text) {
  if (text.empty()) throw InputError("it is empty");
  if (text.size() > pool_file_bytes_max) throw InputError("it is not a pool file: it is larger than 8 MiB");
  try {
    return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth > pool_file_depth_max) throw InputError("it is not a pool file: it is nested too deep");
      return true;
    });
  } catch (const Json::parse_error& error) {
    // The library's own text could quote a secret key.
    const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
    throw InputError(
        fmt::format("it is not a pool file: line {} is not JSON in UTF-8", std::ranges::count(before, '\n') + 1));
  } catch (const Json::out_of_range&) {
    throw InputError("it is not a pool file: a number in it is too large");
  }
}

const Json& member(const Json& object, const char* key, Json::value_t type) {
  const auto found = object.find(key);
  if (found == object.end()) throw InputError(fmt::format("it lacks \"{}\"", key));
  if (found->type() != type) {
    const char* wanted = type == Json::value_t::number_unsigned ? "integer" : Json(type).type_name();
    throw InputError(fmt::format("\"{}\" must be a JSON {}", key, wanted));
  }
  return *found;
}

std::string text_in(const Json& object, const char* key) { return member(object, key, Json::value_t::string); }

void read_hex(const Json& object, const char* key, std::span<std::uint8_t> bytes) {
  if (!from_hex(text_in(object, key), bytes)) {
    throw InputError(fmt::format("\"{}\" must be {} hex digits", key, 2 * bytes.size()));
  }
}

Credential read_credential(const Json& json) {
  const Role role = known_role(text_in(json, "role"));
  Credential credential{.name = text_in(json, "name"), .role = role};
  read_hex(json, "public_key", credential.public_key);
  read_hex(json, "signing_key", credential.signing_key);
  read_hex(json, "signature", credential.signature);
  return credential;
}

void check_version(const Json& json, const char* key) {
  if (const std::uint64_t version = member(json, key, Json::value_t::number_unsigned); version != pool_version) {
    throw InputError(
        fmt::format("it has format {}, and this release reads only format {}, so artel may need an upgrade", version,
                    pool_version));
  }
}

std::vector<Address> read_boards(const Json& json) {
  std::vector<Address> boards;
  for (const Json& board : member(json, "boards", Json::value_t::array)) {
    if (!board.is_string()) throw InputError(R"(each of "boards" must be a string, such as "host:7000")");
    boards.push_back(board);
  }
  return checked_boards(boards);
}

BoardChanges read_changes(const Json& json, const Key& pool_key) {
  if (!json.contains("board_changes")) return {};
  std::vector<std::uint8_t> bytes(text_in(json, "board_changes").size() / 2);
  read_hex(json, "board_changes", bytes);
  return BoardChanges::decode(std::string(bytes.begin(), bytes.end()), pool_key);
}

PoolKey read_pool_key(const Json& json) {
  check_version(json, "artel_pool_key");
  PoolKey key{.boards = read_boards(json)};
  read_hex(json, "seed", key.seed);
  key.changes = read_changes(json, signing_public_key(key.seed));
  for (const Json& entry : member(json, "issued", Json::value_t::array)) {
    key.issued.push_back({read_credential(entry), member(entry, "revoked", Json::value_t::boolean)});
  }
  return key;
}

Pool read_pool(const Json& json) {
  if (json.contains("artel_pool_key")) return read_pool_key(json).issue(Role::user, std::string(pool_key_name));
  if (!json.contains("artel_pool")) throw InputError("it is not a pool file");
  check_version(json, "artel_pool");

  const Json& own = member(json, "credential", Json::value_t::object);
  Pool pool{.boards = read_boards(json), .own = read_credential(own)};
  read_hex(json, "pool_key", pool.pool_key);
  read_hex(json, "door_key", pool.door_key);
  read_hex(own, "secret_key", pool.secret_key);
  verify(pool.own, pool.pool_key);
  pool.changes = read_changes(json, pool.pool_key);
  if (may_listen(pool.own.role)) read_hex(json, "door_secret", pool.door_secret);
  if (curve_public_key(pool.secret_key) != pool.own.public_key) {
    throw InputError("its secret key does not belong to its public key");
  }
  return pool;
}

template <class Reader>
auto load(const fs::path& file, const Reader& read) {
  const std::string text = read_start_of(file, pool_file_bytes_max + 1, "read the pool file");
  try {
    auto loaded = read(parse_json(text));
    warn_if_exposed(file);
    return loaded;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: {}; use a .pool file as `artel init` wrote it", printable(file.native()), error.what()));
  }
}

}  // namespace

bool Pool::adopt(const BoardChanges& later) {
  if (later.size() <= changes.size()) return false;
  later.apply(boards, changes.size());
  changes = later;
  return true;
}

std::vector<Address> checked_boards(const std::vector<Address>& boards) {
  if (boards.empty()) throw InputError("a pool needs the address of at least one board");
  if (boards.size() > boards_max) throw InputError(fmt::format("a pool can have at most {} boards", boards_max));
  std::vector<Address> distinct;
  for (const Address& typed : boards) {
    Address board = to_address(parse_address(typed));
    if (std::ranges::count(distinct, board) == 0) distinct.push_back(std::move(board));
  }
  return distinct;
}

fs::path pool_file_in(const fs::path& folder, Role role) { return folder / fmt::format("{}.pool", to_string(role)); }

Pool load_pool(const fs::path& file) {
  Pool pool = load(file, read_pool);
  pool.file = file;
  return pool;
}

PoolKey load_pool_key(const fs::path& file) { return load(file, read_pool_key); }

std::string to_text(const Pool& pool) {
  Json json = {{"artel_pool", pool_version},
               {"boards", pool.boards},
               {"pool_key", to_hex(pool.pool_key)},
               {"door_key", to_hex(pool.door_key)},
               {"credential", to_json(pool.own)}};
  json["credential"]["secret_key"] = to_hex(pool.secret_key);
  if (may_listen(pool.own.role)) json["door_secret"] = to_hex(pool.door_secret);
  write_changes(json, pool.changes);
  return json.dump(2) + '\n';
}

std::string to_text(const PoolKey& key) {
  Json json = {
      {"artel_pool_key", pool_version}, {"boards", key.boards}, {"seed", to_hex(key.seed)}, {"issued", Json::array()}};
  for (const PoolKey::Issued& issued : key.issued) {
    json["issued"].emplace_back(to_json(issued.credential))["revoked"] = issued.revoked;
  }
  write_changes(json, key.changes);
  return json.dump(2) + '\n';
}

void save_pool(const Pool& pool, const fs::path& file) { replace_private_file(file, to_text(pool)); }

void require_role(const Pool& pool, Role role) {
  if (pool.own.role == role) return;
  throw ConnectionError(fmt::format("{} holds the {}'s credential, and this command needs the {}'s; use --pool {}",
                                    printable(pool.file.native()), to_string(pool.own.role), to_string(role),
                                    printable(pool_file_in(pool.file.parent_path(), role).native())));
}

}  // namespace artel

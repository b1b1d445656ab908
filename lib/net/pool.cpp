#include "lib/net/pool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sodium.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/net/address.hpp"
#include "lib/net/crypto.hpp"
#include "lib/net/descriptor.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::uint64_t pool_version = 1;
constexpr std::size_t pool_file_bytes_max = std::size_t{1} << 20U;
constexpr int pool_file_depth_max = 16;
constexpr std::array roles{Role::board, Role::user, Role::agent};

// ---- Signatures ----

std::vector<std::uint8_t> signed_bytes(const Credential& credential) {
  const std::string text = fmt::format("artel credential 1\n{}\n{}\n{}", to_string(credential.role),
                                       to_hex(credential.public_key), credential.name);
  return {text.begin(), text.end()};
}

/// The key that signs a pool's credentials.
class Signer {
 public:
  Signer() {
    start_sodium();
    randombytes_buf(seed_.data(), seed_.size());
    crypto_sign_seed_keypair(public_key_.data(), secret_key_.data(), seed_.data());
  }

  Pool issue(Role role) const {
    Pool pool{.pool_key = public_key_, .own = {.name = std::string(to_string(role)), .role = role}};
    crypto_box_keypair(pool.own.public_key.data(), pool.secret_key.data());
    const std::vector<std::uint8_t> bytes = signed_bytes(pool.own);
    crypto_sign_detached(pool.own.signature.data(), nullptr, bytes.data(), bytes.size(), secret_key_.data());
    return pool;
  }

  Json to_json() const {
    return {{"artel_pool_key", pool_version}, {"pool_key", to_hex(public_key_)}, {"seed", to_hex(seed_)}};
  }

 private:
  Key seed_{};
  Key public_key_{};
  std::array<std::uint8_t, crypto_sign_SECRETKEYBYTES> secret_key_{};
};

void verify(const Credential& credential, const Key& pool_key) {
  const std::vector<std::uint8_t> bytes = signed_bytes(credential);
  if (crypto_sign_verify_detached(credential.signature.data(), bytes.data(), bytes.size(), pool_key.data()) != 0) {
    throw InputError(fmt::format("the credential '{}' is not signed by the pool's key", printable(credential.name)));
  }
}

// ---- Writing ----

Json to_json(const Credential& credential) {
  return {{"name", credential.name},
          {"role", to_string(credential.role)},
          {"public_key", to_hex(credential.public_key)},
          {"signature", to_hex(credential.signature)}};
}

Json to_json(const Pool& pool) {
  Json json = {{"artel_pool", pool_version},
               {"boards", pool.boards},
               {"pool_key", to_hex(pool.pool_key)},
               {"credential", to_json(pool.own)},
               {"others", Json::array()}};
  json["credential"]["secret_key"] = to_hex(pool.secret_key);
  for (const Credential& other : pool.others) json["others"].push_back(to_json(other));
  return json;
}

[[noreturn]] void refuse_file(std::string_view action, const fs::path& file, int code) {
  throw InputError(
      fmt::format("cannot {} '{}': {}", action, printable(file.native()), std::generic_category().message(code)));
}

/// Makes a new file that only its owner can read.
void write_secret(const fs::path& path, const Json& json) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) refuse_file("create", path, errno);
  const std::string text = json.dump(2) + '\n';
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t count = ::write(file.get(), rest.data(), rest.size());
    if (count < 0) {
      const int code = errno;
      ::unlink(path.c_str());
      refuse_file("write", path, code);
    }
    rest.remove_prefix(static_cast<std::size_t>(count));
  }
}

/// All of them or none.
void write_secrets(const std::vector<std::pair<fs::path, Json>>& files) {
  std::size_t written = 0;
  try {
    for (; written < files.size(); ++written) write_secret(files[written].first, files[written].second);
  } catch (const InputError&) {
    while (written-- > 0) ::unlink(files[written].first.c_str());
    throw;
  }
}

// ---- Reading ----

std::string read_text(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(pool_file_bytes_max + 1, '\0');
  if (!stream || stream.read(text.data(), static_cast<std::streamsize>(text.size())).bad()) {
    refuse_file("read the pool file", file, errno);
  }
  text.resize(static_cast<std::size_t>(stream.gcount()));
  return text;
}

Json parse_json(const std::string& text) {
  if (text.empty()) throw InputError("it is empty");
  if (text.size() > pool_file_bytes_max) throw InputError("it is not a pool file: it is larger than 1 MiB");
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

/// Nothing if its role is one that a later release added.
std::optional<Credential> read_credential(const Json& json, const Key& pool_key) {
  const auto* role = std::ranges::find(roles, text_in(json, "role"), [](Role known) { return to_string(known); });
  if (role == roles.end()) return std::nullopt;
  Credential credential{.name = text_in(json, "name"), .role = *role};
  read_hex(json, "public_key", credential.public_key);
  read_hex(json, "signature", credential.signature);
  verify(credential, pool_key);
  return credential;
}

std::vector<Address> checked_boards(std::vector<Address> boards) {
  if (boards.empty()) throw InputError("a pool needs the address of at least one board");
  for (Address& board : boards) board = to_address(parse_address(board));
  return boards;
}

Pool read_pool(const Json& json) {
  if (json.contains("artel_pool_key")) throw InputError("it is the pool's signing key, not a pool file");
  if (!json.contains("artel_pool")) throw InputError("it is not a pool file");
  if (const std::uint64_t version = member(json, "artel_pool", Json::value_t::number_unsigned);
      version != pool_version) {
    throw InputError(
        fmt::format("it has format {}, and this release reads only format {}, so artel may need an upgrade", version,
                    pool_version));
  }

  Pool pool;
  for (const Json& board : member(json, "boards", Json::value_t::array)) {
    if (!board.is_string()) throw InputError(R"(each of "boards" must be a string, such as "host:7000")");
    pool.boards.push_back(board);
  }
  pool.boards = checked_boards(std::move(pool.boards));
  read_hex(json, "pool_key", pool.pool_key);

  const Json& own = member(json, "credential", Json::value_t::object);
  const std::optional<Credential> credential = read_credential(own, pool.pool_key);
  if (!credential) throw InputError(fmt::format("this release knows no role '{}'", printable(text_in(own, "role"))));
  pool.own = *credential;
  read_hex(own, "secret_key", pool.secret_key);
  Key derived{};
  if (crypto_scalarmult_base(derived.data(), pool.secret_key.data()) != 0 || derived != pool.own.public_key) {
    throw InputError("its secret key does not belong to its public key");
  }

  for (const Json& entry : member(json, "others", Json::value_t::array)) {
    if (std::optional<Credential> other = read_credential(entry, pool.pool_key)) pool.others.push_back(*other);
  }
  for (const Role dialled : {Role::board, Role::agent}) {
    if (find_credential(pool, dialled) == nullptr) {
      throw InputError(fmt::format("it lacks the {}'s public key", to_string(dialled)));
    }
  }
  return pool;
}

}  // namespace

std::string_view to_string(Role role) {
  if (role == Role::board) return "board";
  return role == Role::agent ? "agent" : "user";
}

const Credential* find_credential(const Pool& pool, Role role) {
  if (pool.own.role == role) return &pool.own;
  const auto found = std::ranges::find(pool.others, role, &Credential::role);
  return found == pool.others.end() ? nullptr : &*found;
}

fs::path pool_file_in(const fs::path& folder, Role role) { return folder / fmt::format("{}.pool", to_string(role)); }

void make_pool(const fs::path& folder, const std::vector<Address>& boards) {
  const Signer signer;
  std::vector<Pool> pools;
  pools.reserve(roles.size());
  for (const Role role : roles) pools.push_back(signer.issue(role));

  std::vector<std::pair<fs::path, Json>> files;
  files.emplace_back(folder / "pool.key", signer.to_json());
  for (Pool& pool : pools) {
    pool.boards = checked_boards(boards);
    for (const Pool& other : pools) {
      if (&other != &pool) pool.others.push_back(other.own);
    }
    files.emplace_back(pool_file_in(folder, pool.own.role), to_json(pool));
  }

  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse_file("make the folder", folder, error.value());
  for (const auto& [path, json] : files) {
    if (!fs::exists(path, error)) continue;
    throw InputError(fmt::format("'{}' already exists, and new keys would lock its holders out; choose another folder",
                                 printable(path.native())));
  }
  write_secrets(files);
}

Pool load_pool(const fs::path& file) {
  start_sodium();
  const std::string text = read_text(file);
  try {
    Pool pool = read_pool(parse_json(text));
    pool.file = file;
    return pool;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: {}; use a .pool file as `artel init` wrote it", printable(file.native()), error.what()));
  }
}

void save_pool(const Pool& pool, const fs::path& file) {
  const fs::path draft = fmt::format("{}.{:016x}", file.native(), random_number());
  write_secret(draft, to_json(pool));
  if (::rename(draft.c_str(), file.c_str()) == 0) return;
  const int code = errno;
  ::unlink(draft.c_str());
  refuse_file("write", file, code);
}

void require_role(const Pool& pool, Role role) {
  if (pool.own.role == role) return;
  throw ConnectionError(fmt::format("{} holds the {}'s credential, and this command needs the {}'s; use --pool {}",
                                    printable(pool.file.native()), to_string(pool.own.role), to_string(role),
                                    printable(pool_file_in(pool.file.parent_path(), role).native())));
}

}  // namespace artel

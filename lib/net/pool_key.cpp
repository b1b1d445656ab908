#include "lib/net/pool_key.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <set>

#include "lib/base/text.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/io/log.hpp"
#include "lib/net/private_file.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// Makes those who rewrite pool.key take turns.
Descriptor lock_folder(const fs::path& folder) {
  Descriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock || ::flock(lock.get(), LOCK_EX) < 0) refuse_file("open the pool's folder", folder, errno);
  return lock;
}

PoolKey::Issued* find_issued(PoolKey& key, const std::string& name) {
  const auto found = std::ranges::find(key.issued, name, [](const auto& issued) { return issued.credential.name; });
  return found == key.issued.end() ? nullptr : &*found;
}

void check_name(const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("._@-").find(c) != std::string_view::npos;
  };
  if (name.empty() || name.size() > credential_name_bytes_max || !std::ranges::all_of(name, is_plain)) {
    throw InputError(fmt::format("'{}' cannot name a credential; use up to {} ASCII letters, digits and . _ @ -",
                                 printable(name), credential_name_bytes_max));
  }
}

/// All of them or none.
void create_all(const std::vector<std::pair<fs::path, std::string>>& files) {
  std::size_t written = 0;
  try {
    for (; written < files.size(); ++written) create_private_file(files[written].first, files[written].second);
  } catch (const InputError&) {
    while (written-- > 0) ::unlink(files[written].first.c_str());
    throw;
  }
}

/// None for a file that is no pool file of this pool.
std::optional<Pool> load_if_issued(const fs::path& file, const PoolKey& key) try {
  if (file.extension() != ".pool" || !fs::is_regular_file(file)) return std::nullopt;
  Pool pool = load_pool(file);
  const bool is_ours = pool.pool_key == signing_public_key(key.seed) && pool.own.name != pool_key_name;
  return is_ours ? std::optional(std::move(pool)) : std::nullopt;
} catch (const InputError& error) {
  log(LogLevel::warning, fmt::format("left as it is: {}", error.what()));
  return std::nullopt;
}

}  // namespace

Pool PoolKey::issue(Role role, std::string name) const {
  const Key secret_key = random_key();
  const Key door_secret = derive_key(seed, "artel door key 1");
  return {.boards = boards,
          .pool_key = signing_public_key(seed),
          .own = certify(seed, role, std::move(name), secret_key),
          .secret_key = secret_key,
          .door_key = curve_public_key(door_secret),
          .door_secret = may_listen(role) ? door_secret : Key{},
          .changes = changes};
}

fs::path pool_key_in(const fs::path& folder) { return folder / "pool.key"; }

void make_pool(const fs::path& folder, const std::vector<Address>& boards) {
  PoolKey key{.seed = random_key(), .boards = checked_boards(boards)};
  std::vector<std::pair<fs::path, std::string>> files;
  for (const Role role : roles) {
    if (role == Role::volunteer) continue;  // A credential is one vote, so each is invited.
    const Pool pool = key.issue(role, std::string(to_string(role)));
    key.issued.push_back({pool.own});
    files.emplace_back(pool_file_in(folder, role), to_text(pool));
  }
  files.emplace_back(pool_key_in(folder), to_text(key));

  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse_file("make the folder", folder, error.value());
  for (const auto& [path, text] : files) {
    if (!fs::exists(path, error)) continue;
    throw InputError(fmt::format("'{}' already exists, and new keys would lock its holders out; choose another folder",
                                 printable(path.native())));
  }
  create_all(files);
}

void invite(const fs::path& folder, Role role, const std::string& name, const fs::path& file) {
  check_name(name);
  const Descriptor lock = lock_folder(folder);
  PoolKey key = load_pool_key(pool_key_in(folder));
  if (name == pool_key_name || find_issued(key, name) != nullptr) {
    throw InputError(fmt::format("the name '{}' is taken in this pool; choose another", name));
  }
  if (key.issued.size() >= credentials_max) {
    throw InputError(
        fmt::format("this pool has issued {} credentials, its limit; machines can share one", credentials_max));
  }
  const Pool pool = key.issue(role, name);
  key.issued.push_back({pool.own});
  create_private_file(file, to_text(pool));
  try {
    replace_private_file(pool_key_in(folder), to_text(key));
  } catch (const InputError&) {
    ::unlink(file.c_str());  // It could never be revoked.
    throw;
  }
}

Revoked revoke(const fs::path& folder, const std::string& name) {
  const Descriptor lock = lock_folder(folder);
  PoolKey key = load_pool_key(pool_key_in(folder));
  PoolKey::Issued* found = find_issued(key, name);
  if (found == nullptr) {
    throw InputError(fmt::format("this pool has no credential named '{}'; see \"issued\" in {}", printable(name),
                                 printable(pool_key_in(folder).native())));
  }
  found->revoked = true;
  replace_private_file(pool_key_in(folder), to_text(key));

  Revocations revocations;
  for (const PoolKey::Issued& issued : key.issued) {
    if (issued.revoked) revocations.add(key.seed, issued.credential.public_key);
  }
  return {found->credential.role, revocations};
}

std::vector<fs::path> change_boards(const fs::path& folder, const Address& board, bool is_addition) {
  const Descriptor lock = lock_folder(folder);
  PoolKey key = load_pool_key(pool_key_in(folder));
  const auto place = static_cast<std::uint8_t>(std::ranges::find(key.boards, board) - key.boards.begin());
  if (is_addition == (place == key.boards.size())) {
    is_addition ? key.boards.push_back(board) : void(std::erase(key.boards, board));
    key.boards = checked_boards(key.boards);
    key.changes.append({is_addition, board, place}, key.seed);
    replace_private_file(pool_key_in(folder), to_text(key));
  }
  std::vector<fs::path> rewritten;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    std::optional<Pool> pool = load_if_issued(file, key);
    if (!pool || !pool->adopt(key.changes)) continue;
    save_pool(*pool, fs::canonical(file));
    rewritten.push_back(file);
  }
  return rewritten;
}

}  // namespace artel

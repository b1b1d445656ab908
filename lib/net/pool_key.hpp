#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lib/net/pool.hpp"
#include "lib/net/revocations.hpp"

// What the holder of a pool's key can do. All of these throw InputError.
namespace artel {

inline constexpr std::size_t credential_name_bytes_max = 64;

/// What pool.key holds.
struct PoolKey {
  struct Issued {
    Credential credential;
    bool revoked = false;
  };

  Key seed{};
  std::vector<Address> boards;
  std::vector<Issued> issued;
  BoardChanges changes;

  /// With a fresh secret key. It is not added to `issued`.
  Pool issue(Role role, std::string name) const;
};

std::filesystem::path pool_key_in(const std::filesystem::path& folder);
PoolKey load_pool_key(const std::filesystem::path& file);
std::string to_text(const PoolKey& key);

/// Writes a new pool file. A name is given out once, since it says whose a task is.
void invite(const std::filesystem::path& folder, Role role, const std::string& name, const std::filesystem::path& file);

struct Revoked {
  Role role;
  Revocations all;  // Earlier ones too.
};

/// Records it in pool.key. It may be repeated.
Revoked revoke(const std::filesystem::path& folder, const std::string& name);

/// Records it in pool.key, and brings every pool file of this pool in the folder up to date. Gives those files. If the
/// list is already so, it does only the latter.
std::vector<std::filesystem::path> change_boards(const std::filesystem::path& folder, const Address& board,
                                                 bool is_addition);

}  // namespace artel

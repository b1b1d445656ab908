#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lib/net/board_changes.hpp"
#include "lib/net/credential.hpp"

namespace artel {

/// What a pool file holds.
struct Pool {
  std::filesystem::path file;   // Where it was read, for error messages.
  std::vector<Address> boards;  // Never empty. No signature covers them, so they can be replaced.
  Key pool_key{};               // Ed25519, public.
  Credential own;
  Key secret_key{};
  /// Every port of the pool has this CURVE key, so a stranger gets through no handshake. It proves no identity.
  Key door_key{};
  Key door_secret{};     // Users have none.
  BoardChanges changes;  // Those that `boards` has had.

  /// False, and nothing changes, unless they go further than its own.
  bool adopt(const BoardChanges& later);
};

/// Each once, in its usual spelling. Throws InputError if there is none, or one is bad.
std::vector<Address> checked_boards(const std::vector<Address>& boards);

/// `folder/board.pool`, and so on.
std::filesystem::path pool_file_in(const std::filesystem::path& folder, Role role);

/// Writes a pool file for each role, and pool.key. Throws InputError if any of them exists or an address is bad.
/// Port 0 is accepted, for a pool whose board's port is known only once it listens.
void make_pool(const std::filesystem::path& folder, const std::vector<Address>& boards);

/// Given pool.key, it makes a user of the name `pool_key_name`. Warns if others can read the file. Throws InputError.
Pool load_pool(const std::filesystem::path& file);

std::string to_text(const Pool& pool);

/// Replaces the file in one step, with mode 0600.
void save_pool(const Pool& pool, const std::filesystem::path& file);

/// Throws ConnectionError, naming the right file, unless the pool file is for this role.
void require_role(const Pool& pool, Role role);

}  // namespace artel

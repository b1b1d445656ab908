#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "lib/wire/messages.hpp"

namespace artel {

using Key = std::array<std::uint8_t, 32>;
using Signature = std::array<std::uint8_t, 64>;

/// The public half of a credential.
struct Credential {
  std::string name;
  Role role = Role::user;
  Key public_key{};       // CURVE.
  Signature signature{};  // By the pool's key, over the three above.
};

/// What a pool file holds.
struct Pool {
  std::filesystem::path file;   // Where it was read, for error messages.
  std::vector<Address> boards;  // Never empty. No signature covers them, so they can be replaced.
  Key pool_key{};               // Ed25519, public.
  Credential own;
  Key secret_key{};
  std::vector<Credential> others;
};

/// `board`, `user` or `agent`.
std::string_view to_string(Role role);

/// The credential that the nodes of this role share, or null. A loaded pool has one for boards and one for agents.
const Credential* find_credential(const Pool& pool, Role role);

/// `folder/board.pool`, and so on.
std::filesystem::path pool_file_in(const std::filesystem::path& folder, Role role);

/// Writes a pool file for each role, and pool.key. Throws InputError if any of them exists or an address is bad.
/// Port 0 is accepted, for a pool whose board's port is known only once it listens.
void make_pool(const std::filesystem::path& folder, const std::vector<Address>& boards);

/// Verifies every signature. Throws InputError.
Pool load_pool(const std::filesystem::path& file);

/// Replaces the file in one step, with mode 0600.
void save_pool(const Pool& pool, const std::filesystem::path& file);

/// Throws ConnectionError, naming the right file, unless the pool file is for this role.
void require_role(const Pool& pool, Role role);

}  // namespace artel

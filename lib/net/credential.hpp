#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "lib/net/bytes.hpp"
#include "lib/net/crypto.hpp"
#include "lib/wire/messages.hpp"

namespace artel {

inline constexpr std::array roles{Role::board, Role::user, Role::agent, Role::volunteer};

/// Only these hold the key that a listener needs.
constexpr bool may_listen(Role role) { return role == Role::board || role == Role::agent; }

/// `board`, `user`, `agent` or `volunteer`.
std::string_view to_string(Role role);
std::optional<Role> role_named(std::string_view name);
/// The same, but throws InputError if there is none.
Role known_role(std::string_view name);

/// The public half of a credential.
struct Credential {
  std::string name;
  Role role = Role::user;
  Key public_key{};       // CURVE.
  Key signing_key{};      // Ed25519, for tasks.
  Signature signature{};  // By the pool's key, over the four above.
};

/// The seed of a credential's `signing_key`.
Key signing_seed(const Key& secret_key);

Credential certify(const Key& pool_seed, Role role, std::string name, const Key& secret_key);
/// Throws InputError unless the pool's key signed it.
void verify(const Credential& credential, const Key& pool_key);

void write_credential(ByteWriter& writer, const Credential& credential);
/// Does not verify.
Credential read_credential(ByteReader& reader);

}  // namespace artel

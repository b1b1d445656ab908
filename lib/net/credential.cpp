#include "lib/net/credential.hpp"

#include <fmt/core.h>

#include "lib/base/text.hpp"

namespace artel {
namespace {

std::string signed_text(const Credential& credential) {
  return fmt::format("artel credential 1\n{}\n{}\n{}\n{}", to_string(credential.role), to_hex(credential.public_key),
                     to_hex(credential.signing_key), credential.name);
}

}  // namespace

std::string_view to_string(Role role) {
  if (role == Role::board) return "board";
  if (role == Role::volunteer) return "volunteer";
  return role == Role::agent ? "agent" : "user";
}

std::optional<Role> role_named(std::string_view name) {
  const auto* role = std::ranges::find(roles, name, [](Role known) { return to_string(known); });
  return role == roles.end() ? std::nullopt : std::optional(*role);
}

Role known_role(std::string_view name) {
  if (const std::optional<Role> role = role_named(name)) return *role;
  throw InputError(fmt::format("this release knows no role '{}'", printable(name)));
}

Key signing_seed(const Key& secret_key) { return derive_key(secret_key, "artel signing key 1"); }

Credential certify(const Key& pool_seed, Role role, std::string name, const Key& secret_key) {
  Credential credential{.name = std::move(name),
                        .role = role,
                        .public_key = curve_public_key(secret_key),
                        .signing_key = signing_public_key(signing_seed(secret_key))};
  credential.signature = sign(pool_seed, signed_text(credential));
  return credential;
}

void verify(const Credential& credential, const Key& pool_key) {
  if (!is_signed(pool_key, signed_text(credential), credential.signature)) {
    throw InputError(fmt::format("the credential '{}' is not signed by the pool's key", printable(credential.name)));
  }
}

void write_credential(ByteWriter& writer, const Credential& credential) {
  writer.text(to_string(credential.role)).text(credential.name);
  writer.array(credential.public_key).array(credential.signing_key).array(credential.signature);
}

Credential read_credential(ByteReader& reader) {
  const Role role = known_role(reader.text());
  Credential credential{.name = std::string(reader.text()), .role = role};
  reader.array(credential.public_key);
  reader.array(credential.signing_key);
  reader.array(credential.signature);
  return credential;
}

}  // namespace artel

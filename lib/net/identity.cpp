#include "lib/net/identity.hpp"

#include <fmt/core.h>

#include "lib/base/release.hpp"
#include "lib/base/text.hpp"

namespace artel {
namespace {

/// Naming the listener keeps a proof from serving in the other direction.
Key proof_of(const Key& listener, const Key& shared) {
  return derive_key(shared, "artel listener 1\n" + to_hex(listener));
}

}  // namespace

std::string Identity::greet(Channel channel) const {
  return encode(Greeting{channel, node, revocations.fingerprint(), pool.own, {}, pool.changes.size(), own_release()});
}

std::string Identity::greet_back(const Greeting& caller) const {
  const Key proof = proof_of(pool.own.public_key, shared_secret(pool.secret_key, caller.credential.public_key));
  return encode(Greeting{caller.channel, node, revocations.fingerprint(), pool.own, proof, pool.changes.size(),
                         own_release(), timing});
}

Greeting Identity::check_caller(std::string_view frame, std::string_view key) const {
  Greeting caller = decode_greeting(frame);
  require_good_standing(caller.credential, pool.pool_key, revocations);
  if (to_hex(caller.credential.public_key) != key) throw InputError("the credential is somebody else's");
  return caller;
}

Greeting Identity::check_callee(std::string_view frame) const {
  Greeting callee = decode_greeting(frame);
  require_good_standing(callee.credential, pool.pool_key, revocations);
  const Key& key = callee.credential.public_key;
  if (!is_same_secret(callee.proof, proof_of(key, shared_secret(pool.secret_key, key)))) {
    throw InputError("the credential is somebody else's");
  }
  if (!may_listen(callee.credential.role))
    throw InputError(fmt::format("a {}'s credential cannot serve", to_string(callee.credential.role)));
  return callee;
}

void require_good_standing(const Credential& credential, const Key& pool_key, const Revocations& revocations) {
  verify(credential, pool_key);
  if (revocations.contains(credential.public_key)) throw InputError(revoked_text(credential));
}

std::string revoked_text(const Credential& credential) {
  return fmt::format("the credential '{}' has been revoked", printable(credential.name));
}

}  // namespace artel

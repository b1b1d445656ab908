#pragma once

#include <string>
#include <string_view>

#include "lib/net/frames.hpp"
#include "lib/net/pool.hpp"
#include "lib/net/revocations.hpp"

namespace artel {

/// Who this process is, and whom it believes. CURVE proves the key of the side that dials. The side that listens
/// shares its CURVE key with the whole pool, so it adds a proof that only it and that very caller can work out.
struct Identity {
  Pool pool;
  NodeId node{random_number() | 1U};
  Revocations revocations;
  Timing timing;

  std::string greet(Channel channel) const;
  std::string greet_back(const Greeting& caller) const;

  // These throw InputError, with the reason to refuse.
  /// `key` is the one that the handshake proved, in hex.
  Greeting check_caller(std::string_view frame, std::string_view key) const;
  Greeting check_callee(std::string_view frame) const;
};

/// Throws InputError unless the pool's key signed it and has not withdrawn it.
void require_good_standing(const Credential& credential, const Key& pool_key, const Revocations& revocations);
std::string revoked_text(const Credential& credential);

}  // namespace artel

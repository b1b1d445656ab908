#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "lib/net/crypto.hpp"

namespace artel {

/// How many a pool may issue, and so revoke.
inline constexpr std::size_t credentials_max = 10'000;

/// The credentials that a pool has withdrawn. Each entry is signed by itself, so lists merge in any order and an old
/// one undoes nothing.
class Revocations {
 public:
  bool contains(const Key& public_key) const { return signatures_.contains(public_key); }
  /// Equal for equal lists.
  std::uint64_t fingerprint() const { return fingerprint_; }

  void add(const Key& pool_seed, const Key& public_key);
  std::string encode() const;
  /// Returns whether any was new. Throws InputError, and adds none, unless the pool's key signed them.
  bool merge(std::string_view encoded, const Key& pool_key);

 private:
  void insert(const Key& public_key, const Signature& signature);

  std::map<Key, Signature> signatures_;
  std::uint64_t fingerprint_ = 0;
};

}  // namespace artel

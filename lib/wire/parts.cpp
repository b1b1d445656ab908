#include "lib/wire/parts.hpp"

#include "lib/base/hash.hpp"

namespace artel {

std::uint64_t fingerprint_of(std::span<const ResultFile> manifest) {
  std::uint64_t hash = 0;
  for (const auto& [path, blob] : manifest)
    hash = hash_in(hash + blob.digest.prefix() + (blob.executable ? 1 : 0), path);
  return hash;
}

}  // namespace artel

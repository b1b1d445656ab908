#pragma once

#include "lib/journal/entry.hpp"
#include "lib/store/digest.hpp"

namespace artel {

/// What a batch's seal names in place of a graph. No graph can have it, so neither passes for the other.
inline Digest sealed_digest(const Encoded<Batch>& batch) {
  return digest_of("artel batch\n" + to_string(digest_of(batch.bytes)));
}

}  // namespace artel

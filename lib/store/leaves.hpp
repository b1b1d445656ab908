#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "lib/base/blob.hpp"

namespace artel {

/// A longer file's digest is that of its leaves' digests, so that many leaves can be hashed at once.
inline constexpr std::size_t leaf_bytes = std::size_t{8} * 1024;

/// BLAKE2b-256.
Digest digest_of_leaf(std::string_view leaf);

/// How many leaves this processor hashes side by side: 1, 4 or 8.
std::size_t lanes_available();

/// One for each leaf, of which the last may be short. They are the same with any `lanes` up to those available.
std::vector<Digest> digests_of_leaves(std::string_view bytes, std::size_t lanes = lanes_available());

}  // namespace artel

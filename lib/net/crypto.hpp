#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace artel {

using Key = std::array<std::uint8_t, 32>;
using Signature = std::array<std::uint8_t, 64>;

/// Call it before any use of libsodium. After the first time it costs nothing.
void start_sodium();

std::uint64_t random_number();
Key random_key();

/// A secret for one purpose, which tells nothing of the one that it comes from.
Key derive_key(const Key& secret, std::string_view purpose);

/// X25519, as CURVE uses it.
Key curve_public_key(const Key& secret);
/// What the holders of two CURVE keys can both work out, and nobody else. Throws InputError for a degenerate key.
Key shared_secret(const Key& our_secret, const Key& their_public);
/// Takes the same time wherever they differ.
bool is_same_secret(const Key& first, const Key& second);

// Ed25519.
Key signing_public_key(const Key& seed);
Signature sign(const Key& seed, std::string_view text);
bool is_signed(const Key& public_key, std::string_view text, const Signature& signature);

std::string to_hex(std::span<const std::uint8_t> bytes);
/// False unless `hex` is two digits for each of the bytes.
bool from_hex(std::string_view hex, std::span<std::uint8_t> bytes);

}  // namespace artel

#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include "lib/base/random.hpp"

namespace artel {

/// Folds text into a hash. It is stored and sent, so the formula is part of the formats. It resists no forger.
constexpr std::uint64_t hash_in(std::uint64_t hash, std::string_view text) {
  std::uint64_t word = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    word = word << 8U | static_cast<std::uint8_t>(text[index]);
    if (index % sizeof word == sizeof word - 1) hash = scramble(hash + word + 1);
  }
  return scramble(scramble(hash + word + 1) + text.size());
}

/// Two such hashes from different starts, for where a collision would give a wrong result. They add up lane by lane.
struct Hash128 {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  constexpr Hash128 operator+(Hash128 other) const { return {low + other.low, high + other.high}; }
  constexpr Hash128 operator-(Hash128 other) const { return {low - other.low, high - other.high}; }
  constexpr Hash128 operator+(std::uint64_t number) const { return {low + number, high + number}; }
  constexpr Hash128& operator+=(Hash128 other) { return *this = *this + other; }
  auto operator<=>(const Hash128&) const = default;
};

constexpr Hash128 hash_in(Hash128 hash, std::string_view text) {
  return {hash_in(hash.low, text), hash_in(scramble(hash.high + 1), text)};
}

constexpr Hash128 hash_in(Hash128 hash, Hash128 more) {
  return {scramble(scramble(hash.low + 1) + more.low), scramble(scramble(hash.high + 2) + more.high)};
}

}  // namespace artel

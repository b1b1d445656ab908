#pragma once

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

}  // namespace artel

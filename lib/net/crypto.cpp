#include "lib/net/crypto.hpp"

#include <sodium.h>

#include "lib/base/error.hpp"

namespace artel {

void start_sodium() {
  static const bool started = sodium_init() >= 0;
  ARTEL_ASSERT(started);
}

std::uint64_t random_number() {
  start_sodium();
  std::uint64_t number = 0;
  randombytes_buf(&number, sizeof number);
  return number;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  std::string hex(2 * bytes.size(), '\0');
  sodium_bin2hex(hex.data(), hex.size() + 1, bytes.data(), bytes.size());
  return hex;
}

bool from_hex(std::string_view hex, std::span<std::uint8_t> bytes) {
  return hex.size() == 2 * bytes.size() &&
         sodium_hex2bin(bytes.data(), bytes.size(), hex.data(), hex.size(), nullptr, nullptr, nullptr) == 0;
}

}  // namespace artel

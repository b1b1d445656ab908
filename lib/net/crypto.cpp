#include "lib/net/crypto.hpp"

#include <sodium.h>

#include "lib/base/error.hpp"

namespace artel {
namespace {

const std::uint8_t* bytes_of(std::string_view text) { return reinterpret_cast<const std::uint8_t*>(text.data()); }

struct SigningPair {
  explicit SigningPair(const Key& seed) {
    start_sodium();
    crypto_sign_seed_keypair(public_key.data(), secret_key.data(), seed.data());
  }

  Key public_key{};
  std::array<std::uint8_t, crypto_sign_SECRETKEYBYTES> secret_key{};
};

}  // namespace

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

Key random_key() {
  start_sodium();
  Key key{};
  randombytes_buf(key.data(), key.size());
  return key;
}

Key derive_key(const Key& secret, std::string_view purpose) {
  start_sodium();
  Key key{};
  crypto_generichash(key.data(), key.size(), bytes_of(purpose), purpose.size(), secret.data(), secret.size());
  return key;
}

Key curve_public_key(const Key& secret) {
  start_sodium();
  Key key{};
  crypto_scalarmult_base(key.data(), secret.data());
  return key;
}

Key shared_secret(const Key& our_secret, const Key& their_public) {
  start_sodium();
  Key key{};
  if (crypto_scalarmult(key.data(), our_secret.data(), their_public.data()) != 0) throw InputError("a key is unusable");
  return key;
}

bool is_same_secret(const Key& first, const Key& second) { return crypto_verify_32(first.data(), second.data()) == 0; }

Key signing_public_key(const Key& seed) { return SigningPair(seed).public_key; }

Signature sign(const Key& seed, std::string_view text) {
  Signature signature{};
  crypto_sign_detached(signature.data(), nullptr, bytes_of(text), text.size(), SigningPair(seed).secret_key.data());
  return signature;
}

bool is_signed(const Key& public_key, std::string_view text, const Signature& signature) {
  start_sodium();
  return crypto_sign_verify_detached(signature.data(), bytes_of(text), text.size(), public_key.data()) == 0;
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

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "lib/net/crypto.hpp"

struct evp_cipher_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's.

namespace artel {

enum class Cipher : std::uint8_t { chacha20_poly1305, aes_256_gcm };

/// AES-GCM where the CPU has instructions for it.
Cipher fastest_cipher();

/// Keeps what one key encrypts far below the limits of AES-GCM.
inline constexpr std::uint64_t frames_per_key_max = 65536;

/// One end of one direction of a data connection. A frame's number is its nonce, so one that is replayed, left out or
/// moved fails like one that is altered.
class FrameCipher {
 public:
  using Mac = std::array<std::uint8_t, 16>;

  /// Throws Error.
  FrameCipher(Cipher cipher, const Key& key);

  // Both work in place.
  Mac encrypt(std::span<char> frame);
  /// False unless it is the next frame, as it was encrypted.
  bool decrypt(std::span<char> frame, Mac mac);

 private:
  void apply(std::span<char> frame, bool encrypts);

  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> context_;
  Key key_;
  std::uint64_t frames_ = 0;
};

}  // namespace artel

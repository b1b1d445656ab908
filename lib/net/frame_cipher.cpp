#include "lib/net/frame_cipher.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <sodium.h>

#include "lib/base/error.hpp"
#include "lib/net/bytes.hpp"

namespace artel {
namespace {

EVP_CIPHER_CTX* new_cipher_context() {
  // The machine's configuration may name plugins, which a static program cannot load.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  return EVP_CIPHER_CTX_new();
}

}  // namespace

Cipher fastest_cipher() {
  start_sodium();
  return crypto_aead_aes256gcm_is_available() != 0 ? Cipher::aes_256_gcm : Cipher::chacha20_poly1305;
}

FrameCipher::FrameCipher(Cipher cipher, const Key& key)
    : context_(new_cipher_context(), EVP_CIPHER_CTX_free), key_(key) {
  const EVP_CIPHER* kind = cipher == Cipher::aes_256_gcm ? EVP_aes_256_gcm() : EVP_chacha20_poly1305();
  if (!context_ || EVP_CipherInit_ex(context_.get(), kind, nullptr, nullptr, nullptr, 1) != 1)
    throw Error("OpenSSL does not offer the cipher");
}

FrameCipher::Mac FrameCipher::encrypt(std::span<char> frame) {
  apply(frame, true);
  Mac mac{};
  int size = 0;
  const bool is_done = EVP_CipherFinal_ex(context_.get(), mac.data(), &size) == 1 &&
                       EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, sizeof mac, mac.data()) == 1;
  ARTEL_ASSERT(is_done);
  return mac;
}

bool FrameCipher::decrypt(std::span<char> frame, Mac mac) {
  apply(frame, false);
  int size = 0;
  return EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG, sizeof mac, mac.data()) == 1 &&
         EVP_CipherFinal_ex(context_.get(), mac.data(), &size) == 1;
}

void FrameCipher::apply(std::span<char> frame, bool encrypts) {
  const bool takes_new_key = frames_ % frames_per_key_max == 0;
  if (takes_new_key) key_ = derive_key(key_, "next key");
  const std::string nonce = ByteWriter().number(std::uint32_t{0}).number(frames_++).take();
  auto* bytes = reinterpret_cast<std::uint8_t*>(frame.data());
  int size = static_cast<int>(frame.size());
  const bool is_done = EVP_CipherInit_ex(context_.get(), nullptr, nullptr, takes_new_key ? key_.data() : nullptr,
                                         reinterpret_cast<const std::uint8_t*>(nonce.data()), encrypts ? 1 : 0) == 1 &&
                       EVP_CipherUpdate(context_.get(), bytes, &size, bytes, size) == 1;
  ARTEL_ASSERT(is_done);
}

}  // namespace artel

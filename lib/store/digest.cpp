#include "lib/store/digest.hpp"

#include <sodium.h>

#include "lib/net/crypto.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

template <std::size_t size>
crypto_generichash_state* as_state(std::array<unsigned char, size>& bytes) {
  static_assert(sizeof(crypto_generichash_state) <= size);
  return reinterpret_cast<crypto_generichash_state*>(bytes.data());
}

}  // namespace

Hasher::Hasher() {
  start_sodium();
  crypto_generichash_init(as_state(state_), nullptr, 0, sizeof(Digest::bytes));
}

void Hasher::add(std::string_view bytes) {
  crypto_generichash_update(as_state(state_), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  size_ += bytes.size();
}

Digest Hasher::digest() const {
  Hasher spent = *this;
  Digest digest;
  crypto_generichash_final(as_state(spent.state_), digest.bytes.data(), digest.bytes.size());
  return digest;
}

Digest digest_of(std::string_view bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.digest();
}

Blob blob_of_file(const std::filesystem::path& file) {
  FileReader reader(file);
  Hasher hasher;
  while (!reader.at_end()) hasher.add(reader.next());
  return {hasher.digest(), reader.size(), reader.executable()};
}

std::string to_string(const Digest& digest) { return to_hex(digest.bytes); }

std::optional<Digest> parse_digest(std::string_view hex) {
  Digest digest;
  return from_hex(hex, digest.bytes) ? std::optional(digest) : std::nullopt;
}

}  // namespace artel

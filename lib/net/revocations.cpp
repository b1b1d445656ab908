#include "lib/net/revocations.hpp"

#include <fmt/core.h>

#include "lib/base/blob.hpp"
#include "lib/net/bytes.hpp"

namespace artel {
namespace {

constexpr std::uint8_t list_version = 1;

std::string revocation_text(const Key& public_key) { return "artel revocation 1\n" + to_hex(public_key); }

}  // namespace

void Revocations::add(const Key& pool_seed, const Key& public_key) {
  insert(public_key, sign(pool_seed, revocation_text(public_key)));
}

std::string Revocations::encode() const {
  ByteWriter writer;
  writer.number(list_version);
  for (const auto& [public_key, signature] : signatures_) writer.array(public_key).array(signature);
  return writer.take();
}

bool Revocations::merge(std::string_view encoded, const Key& pool_key) {
  ByteReader reader(encoded);
  if (const auto version = reader.number<std::uint8_t>(); version != list_version) {
    throw InputError(fmt::format("the revocations have format {}, and this release reads {}", version, list_version));
  }
  std::map<Key, Signature> news;
  while (!reader.rest().empty()) {
    Key public_key{};
    Signature signature{};
    reader.array(public_key);
    reader.array(signature);
    if (contains(public_key) || !news.emplace(public_key, signature).second) continue;
    if (!is_signed(pool_key, revocation_text(public_key), signature)) {
      throw InputError("a revocation is not signed by this pool's key");
    }
  }
  for (const auto& [public_key, signature] : news) insert(public_key, signature);
  return !news.empty();
}

void Revocations::insert(const Key& public_key, const Signature& signature) {
  if (signatures_.emplace(public_key, signature).second) fingerprint_ ^= Digest{public_key}.prefix();
}

}  // namespace artel

#include "lib/store/digest.hpp"

#include <sodium.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "lib/net/crypto.hpp"
#include "lib/store/files.hpp"

namespace artel {
namespace {

using Blake = crypto_generichash_blake2b_state;

constexpr unsigned hashing_threads_max = 4;
constexpr std::uint64_t leaves_per_checkpoint = 64;
/// BLAKE2b's personalisation, so that no list of leaves has the digest of a short file.
constexpr std::array<unsigned char, crypto_generichash_blake2b_PERSONALBYTES> root_mark{"artel leaves"};

template <std::size_t size>
Blake* as_state(std::array<unsigned char, size>& bytes) {
  static_assert(sizeof(Blake) <= size);
  return reinterpret_cast<Blake*>(bytes.data());
}

void begin_leaf(Blake* leaf) { crypto_generichash_blake2b_init(leaf, nullptr, 0, sizeof(Digest::bytes)); }

void begin_root(Blake* root) {
  crypto_generichash_blake2b_init_salt_personal(root, nullptr, 0, sizeof(Digest::bytes), nullptr, root_mark.data());
}

void add_leaf(Blake* root, const Digest& leaf) {
  crypto_generichash_blake2b_update(root, leaf.bytes.data(), leaf.bytes.size());
}

Digest finish_hash(Blake* state) {
  Digest digest;
  crypto_generichash_blake2b_final(state, digest.bytes.data(), digest.bytes.size());
  return digest;
}

Digest digest_of_leaf(const FileReader& file, std::uint64_t index) {
  const std::uint64_t end = std::min((index + 1) * leaf_bytes, file.size());
  Hasher hasher;
  for (std::uint64_t offset = index * leaf_bytes; offset < end; offset += piece_bytes_max) {
    hasher.add(file.read_at(offset, std::min<std::uint64_t>(piece_bytes_max, end - offset)));
  }
  return hasher.digest();
}

std::vector<Digest> digests_of_leaves(const FileReader& file, std::uint64_t first, std::size_t count) {
  std::vector<Digest> digests(count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++)
      digests[index] = digest_of_leaf(file, first + index);
  };
  static const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, hashing_threads_max);
  std::vector<std::future<void>> others(threads - 1);
  for (std::future<void>& other : others) other = std::async(work);
  work();
  for (std::future<void>& other : others) other.get();
  return digests;
}

}  // namespace

Hasher::Hasher() {
  start_sodium();
  begin_leaf(as_state(leaf_));
}

void Hasher::add(std::string_view bytes) {
  while (!bytes.empty()) {
    if (size_ == leaf_bytes) begin_root(as_state(root_));
    if (size_ > 0 && size_ % leaf_bytes == 0) {
      add_leaf(as_state(root_), finish_hash(as_state(leaf_)));
      begin_leaf(as_state(leaf_));
    }
    const std::string_view part = bytes.substr(0, leaf_bytes - (size_ % leaf_bytes));
    crypto_generichash_blake2b_update(as_state(leaf_), reinterpret_cast<const unsigned char*>(part.data()),
                                      part.size());
    size_ += part.size();
    bytes.remove_prefix(part.size());
  }
}

Digest Hasher::digest() const {
  Hasher spent = *this;
  const Digest leaf = finish_hash(as_state(spent.leaf_));
  if (size_ <= leaf_bytes) return leaf;
  add_leaf(as_state(spent.root_), leaf);
  return finish_hash(as_state(spent.root_));
}

Digest digest_of(std::string_view bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.digest();
}

Digest digest_of(const FileReader& file, const std::function<void()>& checkpoint) {
  if (file.size() <= leaf_bytes) return digest_of_leaf(file, 0);
  start_sodium();
  Blake root;
  begin_root(&root);
  const std::uint64_t leaves = (file.size() + leaf_bytes - 1) / leaf_bytes;
  for (std::uint64_t first = 0; first < leaves; first += leaves_per_checkpoint) {
    for (const Digest& leaf : digests_of_leaves(file, first, std::min(leaves_per_checkpoint, leaves - first))) {
      add_leaf(&root, leaf);
    }
    checkpoint();
  }
  return finish_hash(&root);
}

Blob blob_of_file(const std::filesystem::path& file) {
  const FileReader reader(file);
  return {digest_of(reader, [] {}), reader.size(), reader.executable()};
}

std::string to_string(const Digest& digest) { return to_hex(digest.bytes); }

std::optional<Digest> parse_digest(std::string_view hex) {
  Digest digest;
  return from_hex(hex, digest.bytes) ? std::optional(digest) : std::nullopt;
}

}  // namespace artel

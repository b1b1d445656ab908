#include "lib/store/digest.hpp"

#include <sodium.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "lib/net/crypto.hpp"
#include "lib/store/files.hpp"
#include "lib/store/leaves.hpp"

namespace artel {
namespace {

using Blake = crypto_generichash_blake2b_state;

constexpr unsigned hashing_threads_max = 4;
constexpr std::size_t pieces_per_thread_min = 32;
constexpr std::size_t pieces_per_checkpoint = 1024;
static_assert(piece_bytes_max % leaf_bytes == 0);
/// BLAKE2b's personalisation, so that no list of leaves has the digest of a short file.
constexpr std::array<unsigned char, crypto_generichash_blake2b_PERSONALBYTES> root_mark{"artel leaves"};

template <std::size_t size>
Blake* as_state(std::array<unsigned char, size>& bytes) {
  static_assert(sizeof(Blake) <= size);
  return reinterpret_cast<Blake*>(bytes.data());
}

void begin_root(Blake* root) {
  start_sodium();
  crypto_generichash_blake2b_init_salt_personal(root, nullptr, 0, sizeof(Digest::bytes), nullptr, root_mark.data());
}

void add_to_root(Blake* root, const std::vector<Digest>& leaves) {
  for (const Digest& leaf : leaves) crypto_generichash_blake2b_update(root, leaf.bytes.data(), leaf.bytes.size());
}

Digest finish_root(Blake* root) {
  Digest digest;
  crypto_generichash_blake2b_final(root, digest.bytes.data(), digest.bytes.size());
  return digest;
}

/// The digests of each piece's leaves.
std::vector<std::vector<Digest>> hash_pieces(const FileReader& file, std::uint64_t first, std::size_t count) {
  std::vector<std::vector<Digest>> pieces(count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      const std::uint64_t offset = (first + index) * piece_bytes_max;
      pieces[index] =
          digests_of_leaves(file.read_at(offset, std::min<std::uint64_t>(piece_bytes_max, file.size() - offset)));
    }
  };
  static const std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, hashing_threads_max);
  std::vector<std::future<void>> others(std::min(threads - 1, count / pieces_per_thread_min));
  for (std::future<void>& other : others) other = std::async(work);
  work();
  for (std::future<void>& other : others) other.get();
  return pieces;
}

}  // namespace

Hasher::Hasher() { begin_root(as_state(root_)); }

void Hasher::add(std::string_view bytes) {
  size_ += bytes.size();
  if (!last_leaf_.empty() || size_ <= leaf_bytes) {
    const std::string_view filling = bytes.substr(0, leaf_bytes - last_leaf_.size());
    last_leaf_ += filling;
    bytes.remove_prefix(filling.size());
    if (bytes.empty()) return;
    add_to_root(as_state(root_), digests_of_leaves(last_leaf_));
  }
  const std::size_t whole = bytes.size() - (bytes.size() % leaf_bytes);
  add_to_root(as_state(root_), digests_of_leaves(bytes.substr(0, whole)));
  last_leaf_ = bytes.substr(whole);
}

Digest Hasher::digest() const {
  if (size_ <= leaf_bytes) return digest_of_leaf(last_leaf_);
  alignas(64) State root = root_;
  add_to_root(as_state(root), digests_of_leaves(last_leaf_));
  return finish_root(as_state(root));
}

Digest digest_of(std::string_view bytes) {
  Hasher hasher;
  hasher.add(bytes);
  return hasher.digest();
}

Digest digest_of(const FileReader& file, const std::function<void(std::uint64_t)>& checkpoint) {
  if (file.size() <= leaf_bytes) return digest_of_leaf(file.read_at(0, file.size()));
  Blake root;
  begin_root(&root);
  const std::uint64_t pieces = (file.size() + piece_bytes_max - 1) / piece_bytes_max;
  for (std::uint64_t first = 0; first < pieces; first += pieces_per_checkpoint) {
    for (const auto& leaves :
         hash_pieces(file, first, std::min<std::uint64_t>(pieces_per_checkpoint, pieces - first))) {
      add_to_root(&root, leaves);
    }
    checkpoint(std::min<std::uint64_t>((first + pieces_per_checkpoint) * piece_bytes_max, file.size()));
  }
  return finish_root(&root);
}

Digest personalised(const Digest& digest, std::string_view purpose) {
  std::array<unsigned char, crypto_generichash_blake2b_PERSONALBYTES> mark{};
  std::ranges::copy(purpose.substr(0, mark.size()), mark.begin());
  Digest result;
  crypto_generichash_blake2b_salt_personal(result.bytes.data(), result.bytes.size(), digest.bytes.data(),
                                           digest.bytes.size(), nullptr, 0, nullptr, mark.data());
  return result;
}

Blob blob_of_file(const std::filesystem::path& file) {
  const FileReader reader(file);
  return {digest_of(reader), reader.size(), reader.executable()};
}

std::string to_string(const Digest& digest) { return to_hex(digest.bytes); }

std::optional<Digest> parse_digest(std::string_view hex) {
  Digest digest;
  return from_hex(hex, digest.bytes) ? std::optional(digest) : std::nullopt;
}

}  // namespace artel

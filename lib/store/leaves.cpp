// libsodium hashes one input at a time, and each step of that waits on the last. Here BLAKE2b (RFC 7693) runs on
// several whole leaves at once, one in each lane of a vector, which is two to four times as fast.

#include "lib/store/leaves.hpp"

#include <sodium.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "lib/net/crypto.hpp"

namespace artel {
namespace {

#ifdef __x86_64__

constexpr std::size_t block_bytes = 128;
constexpr std::uint64_t unkeyed_of_32_bytes = 0x01010020;
constexpr std::array<std::uint64_t, 8> first_state{0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                                   0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                                   0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
/// For each round, the order in which it takes a block's sixteen words: a hex digit for each.
constexpr std::array<std::uint64_t, 12> word_orders{0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194,
                                                    0x7931dcbe265a40f8, 0x905724afe1bc683d, 0x2c6a0b834d75fe19,
                                                    0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5,
                                                    0xa2847615fb9e3cd0, 0x0123456789abcdef, 0xea489fd61c02b753};

/// `Word` is a vector, with one leaf's word in each lane. All is inlined and unrolled, so that it takes its caller's
/// instruction set and stays in registers.
template <class Word>
class SideBySide {
 public:
  [[gnu::always_inline]] static void hash(const char* leaves, Digest* digests) {
    State state{};
    for (std::size_t index = 0; index < state.size(); ++index) state[index] += first_state[index];
    state[0] ^= unkeyed_of_32_bytes;
    for (std::size_t done = 0; done < leaf_bytes; done += block_bytes) {
      compress(state, block_at(leaves + done), done + block_bytes);
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const std::array<std::uint64_t, 4> words{state[0][lane], state[1][lane], state[2][lane], state[3][lane]};
      digests[lane] = std::bit_cast<Digest>(words);
    }
  }

 private:
  static constexpr std::size_t lanes = sizeof(Word) / sizeof(std::uint64_t);
  using State = std::array<Word, 8>;
  using Block = std::array<Word, 16>;

  [[gnu::always_inline]] static Block block_at(const char* in_first_leaf) {
    Block block{};
#pragma GCC unroll 16
    for (std::size_t index = 0; index < block.size(); ++index) {
      Word across{};
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        std::uint64_t word = 0;
        std::memcpy(&word, in_first_leaf + (lane * leaf_bytes) + (index * sizeof word), sizeof word);
        across[lane] = word;
      }
      block[index] = across;
    }
    return block;
  }

  [[gnu::always_inline]] static void compress(State& state, const Block& block, std::uint64_t bytes_with_it) {
    Block square{};
#pragma GCC unroll 8
    for (std::size_t index = 0; index < state.size(); ++index) {
      square[index] = state[index];
      square[index + 8] = Word{} + first_state[index];
    }
    square[12] ^= bytes_with_it;
    if (bytes_with_it == leaf_bytes) square[14] = ~square[14];
#pragma GCC unroll 12
    for (const std::uint64_t order : word_orders) {
#pragma GCC unroll 8
      for (std::size_t line = 0; line < 8; ++line) {
        mix(square, line, block[order >> (60 - (8 * line)) & 15U], 32, 24);
        mix(square, line, block[order >> (56 - (8 * line)) & 15U], 16, 63);
      }
    }
#pragma GCC unroll 8
    for (std::size_t index = 0; index < state.size(); ++index) state[index] ^= square[index] ^ square[index + 8];
  }

  /// Half of the RFC's G. Lines 0 to 3 are the square's columns, and 4 to 7 its diagonals.
  [[gnu::always_inline]] static void mix(Block& square, std::size_t line, const Word& word, int turn_d, int turn_b) {
    const std::size_t slant = line / 4;
    Word& a = square[line % 4];
    Word& b = square[4 + ((line + slant) % 4)];
    Word& c = square[8 + ((line + (2 * slant)) % 4)];
    Word& d = square[12 + ((line + (3 * slant)) % 4)];
    a += b + word;
    d ^= a;
    d = d >> turn_d | d << (64 - turn_d);
    c += d;
    b ^= c;
    b = b >> turn_b | b << (64 - turn_b);
  }
};

[[gnu::target("avx512f")]] void hash_eight(const char* leaves, Digest* digests) {
  using Word [[gnu::vector_size(64)]] = std::uint64_t;
  SideBySide<Word>::hash(leaves, digests);
}

[[gnu::target("avx2")]] void hash_four(const char* leaves, Digest* digests) {
  using Word [[gnu::vector_size(32)]] = std::uint64_t;
  SideBySide<Word>::hash(leaves, digests);
}

#endif

/// Hashes as many of the first leaves as it can at once, and says how many.
std::size_t hash_some(std::string_view bytes, [[maybe_unused]] std::size_t lanes, Digest* digests) {
#ifdef __x86_64__
  const std::size_t at_once = std::min(lanes, bytes.size() / leaf_bytes);
  if (at_once >= 4) {
    (at_once == 8 ? hash_eight : hash_four)(bytes.data(), digests);
    return at_once == 8 ? 8 : 4;
  }
#endif
  *digests = digest_of_leaf(bytes.substr(0, leaf_bytes));
  return 1;
}

}  // namespace

Digest digest_of_leaf(std::string_view leaf) {
  start_sodium();
  Digest digest;
  crypto_generichash_blake2b(digest.bytes.data(), digest.bytes.size(),
                             reinterpret_cast<const unsigned char*>(leaf.data()), leaf.size(), nullptr, 0);
  return digest;
}

std::size_t lanes_available() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return 8;
  if (__builtin_cpu_supports("avx2")) return 4;
#endif
  return 1;
}

std::vector<Digest> digests_of_leaves(std::string_view bytes, std::size_t lanes) {
  std::vector<Digest> digests((bytes.size() + leaf_bytes - 1) / leaf_bytes);
  for (std::size_t done = 0; done < digests.size();) {
    done += hash_some(bytes.substr(done * leaf_bytes), lanes, &digests[done]);
  }
  return digests;
}

}  // namespace artel

#pragma once

#include <cstdint>

namespace artel {

/// One round of one of a task's `until` loops. Later rounds compare higher, and so do those of a later loop. Zero is
/// none.
enum class Round : std::uint64_t {};

inline constexpr std::int64_t round_number_max = 1'000'000'000'000;

inline constexpr unsigned round_number_bits = 40;
inline constexpr unsigned round_loop_bits = 8;

/// The number -1 stands for all that comes before the loop's first round.
constexpr Round round_of(std::size_t loop, std::int64_t number) {
  return Round{(std::uint64_t{loop} << round_number_bits) + static_cast<std::uint64_t>(number + 1)};
}

constexpr std::int64_t number_of(Round round) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(round) % (std::uint64_t{1} << round_number_bits)) - 1;
}

constexpr std::size_t loop_of(Round round) {
  return (static_cast<std::uint64_t>(round) >> round_number_bits) % (std::uint64_t{1} << round_loop_bits);
}

/// How often the task's loops had been started afresh. Only journals count that: in a graph it is zero.
constexpr std::uint64_t generation_of(Round round) {
  return static_cast<std::uint64_t>(round) >> (round_number_bits + round_loop_bits);
}

constexpr Round in_generation(std::uint64_t generation, Round round) {
  return Round{(generation << (round_number_bits + round_loop_bits)) +
               static_cast<std::uint64_t>(round_of(loop_of(round), number_of(round)))};
}

/// Whether it is a round, and comes before the other.
constexpr bool is_before(Round round, Round other) { return round != Round{} && round < other; }

}  // namespace artel

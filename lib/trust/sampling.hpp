#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace artel::trust {

/// What one volunteer was drawn from, at random. The worst is assumed: that every saboteur is in it.
struct SamplingFrame {
  std::size_t saboteurs = 0;   // With any that earlier draws for the same workunit took.
  std::size_t candidates = 1;  // Without those whom earlier draws took.
};

/// The most saboteurs that so many volunteers may include.
std::size_t saboteurs_among(std::size_t volunteers, double share);

/// The chance that these draws, without replacement, gave at least `count` saboteurs.
double chance_of_saboteurs(std::span<const SamplingFrame> draws, std::size_t count);

/// The part of `error` for a vote in which `misses` of those drawn do not back the answer, on a subtask that has been
/// accepted `repeats` times before. Saboteurs can bring about either, so all the parts together come to `error`.
double risk_allowed(double error, std::size_t misses, std::uint32_t repeats);

/// How few of the candidates `count` volunteers may be drawn from, so that all are saboteurs with at most that risk.
/// All of them, if even they are too few.
std::size_t shortlist_size(SamplingFrame all, std::size_t count, double risk);

}  // namespace artel::trust

#include "lib/trust/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace artel::trust {
namespace {

/// The usual vote gets most of the error, since it decides the cost.
constexpr double usual_part = 0.9;
/// A shorter list would let a few more saboteurs than assumed fill every vote, just by being fast.
constexpr double shortlist_share_min = 0.75;

/// These add up to 1 over all counts.
double part_for(std::size_t count) {
  return count == 0 ? usual_part : std::ldexp(1 - usual_part, -static_cast<int>(count));
}

double chance_of_another(SamplingFrame frame, std::size_t drawn) {
  if (drawn >= frame.saboteurs) return 0;
  return std::min(1.0, static_cast<double>(frame.saboteurs - drawn) / static_cast<double>(frame.candidates));
}

}  // namespace

std::size_t saboteurs_among(std::size_t volunteers, double share) {
  return static_cast<std::size_t>((share * static_cast<double>(volunteers)) + 1e-9);  // 0.29 * 100 is under 29.
}

double chance_of_saboteurs(std::span<const SamplingFrame> draws, std::size_t count) {
  if (count > draws.size()) return 0;
  std::vector<double> exactly(draws.size() + 1);
  exactly[0] = 1;
  for (std::size_t done = 0; done < draws.size(); ++done) {
    for (std::size_t drawn = done + 1; drawn-- > 0;) {
      const double moved = exactly[drawn] * chance_of_another(draws[done], drawn);
      exactly[drawn + 1] += moved;
      exactly[drawn] -= moved;
    }
  }
  return std::accumulate(exactly.begin() + static_cast<std::ptrdiff_t>(count), exactly.end(), 0.0);
}

double risk_allowed(double error, std::size_t misses, std::uint32_t repeats) {
  return error * part_for(misses) * part_for(repeats);
}

std::size_t shortlist_size(SamplingFrame all, std::size_t count, double risk) {
  const auto least = static_cast<std::size_t>(std::ceil(shortlist_share_min * static_cast<double>(all.candidates)));
  for (std::size_t size = std::max(least, count); size < all.candidates; ++size) {
    double chance = 1;
    for (std::size_t drawn = 0; drawn < count; ++drawn)
      chance *= chance_of_another({all.saboteurs, size - drawn}, drawn);
    if (chance <= risk) return size;
  }
  return all.candidates;
}

}  // namespace artel::trust

#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "lib/task/task.hpp"

// Which node suits which work: by what the work prefers, and by how loaded the node is.
namespace artel {

enum class Metric : std::uint8_t { cpu, memory, disk, network, queue };
inline constexpr std::size_t metric_count = 5;
/// By metric, each from 0 to 1.
using Metrics = std::array<double, metric_count>;

/// A node's load as others hear of it: in percent, by metric. What is absent is zero.
struct Load {
  std::vector<std::uint8_t> levels;
  std::vector<std::uint8_t> weights;  // Empty until the node has learned any.

  ARTEL_POSITIONS(levels, weights)
};

/// Keeps a node's latest metrics, and learns how strongly each goes with its runs being slow.
class LoadIndex {
 public:
  void set(Metric metric, double level);
  /// A run has just taken this many times as long as it should.
  void observe(double slowdown);
  Load load() const;

 private:
  /// Sums over the runs, in which old ones fade.
  struct Moments {
    double sum = 0;
    double squares = 0;
    double with_slowdown = 0;
  };

  Metrics levels_{};
  std::array<Moments, metric_count> metrics_;
  Moments slowdown_;
  double runs_ = 0;
};

struct Candidate {
  std::string_view name;
  const Resources* resources = nullptr;
  const Load* load = nullptr;
  double speed = 1;
  std::uint32_t free_cores = 0;
};

struct Fit {
  std::size_t candidate = 0;
  double load = 0;
  double distance = 0;

  /// Without the constants, an idle node would win however badly it fits, and a perfect match however loaded.
  double score() const { return (load + 0.01) * (distance + 0.01); }
};

/// How far each node is from the wish, in which zero stands for no preference. Each parameter is scaled to 0..1 over
/// the nodes and the wish.
std::vector<double> distances_from(const Resources& wish, std::span<const Resources* const> nodes);

/// Those that meet the needs, with the lowest score first. Of equals, the faster and then the freer goes first.
std::vector<Fit> rank_by_fit(const Resources& needs, const std::optional<Resources>& wish,
                             std::span<const Candidate> candidates);

}  // namespace artel

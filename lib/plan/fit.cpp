#include "lib/plan/fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace artel {
namespace {

/// Nodes probe at different moments, and scaling would blow the least difference up to the whole range.
constexpr double load_noise = 0.2;
constexpr double runs_to_learn_from = 10;
/// The last few hundred runs count.
constexpr double fading = 0.995;
/// So that a metric which has never varied still counts for something.
constexpr double weight_min = 0.05;

std::uint8_t to_percent(double share) { return static_cast<std::uint8_t>(std::lround(100 * share)); }

double share_in(const std::vector<std::uint8_t>& percents, std::size_t metric) {
  return metric < percents.size() ? percents[metric] / 100.0 : 0;
}

/// To 0..1; all zero if they differ by no more than `noise`.
void scale(std::vector<double>& values, double noise) {
  const auto [low, high] = std::ranges::minmax(values);
  for (double& value : values) value = high - low > noise ? (value - low) / (high - low) : 0;
}

/// What the nodes have learned between them, adding up to 1.
Metrics pooled_weights(std::span<const Candidate> candidates) {
  Metrics weights{};
  double total = 0;
  for (std::size_t metric = 0; metric < metric_count; ++metric) {
    for (const Candidate& candidate : candidates) weights[metric] += share_in(candidate.load->weights, metric);
    total += weights[metric];
  }
  for (double& weight : weights) weight = total > 0 ? weight / total : 1.0 / metric_count;
  return weights;
}

}  // namespace

void LoadIndex::set(Metric metric, double level) { levels_[index_of(metric)] = std::clamp(level, 0.0, 1.0); }

void LoadIndex::observe(double slowdown) {
  const auto add = [slowdown](Moments& moments, double value) {
    moments = {(fading * moments.sum) + value, (fading * moments.squares) + (value * value),
               (fading * moments.with_slowdown) + (value * slowdown)};
  };
  for (std::size_t metric = 0; metric < metric_count; ++metric) add(metrics_[metric], levels_[metric]);
  add(slowdown_, slowdown);
  runs_ = (fading * runs_) + 1;
}

Load LoadIndex::load() const {
  Load load;
  for (const double level : levels_) load.levels.push_back(to_percent(level));
  if (runs_ < runs_to_learn_from) return load;

  const auto covariance = [this](double products, double one, double other) {
    return (products - (one * other / runs_)) / runs_;
  };
  const double slowdown_variance = covariance(slowdown_.squares, slowdown_.sum, slowdown_.sum);
  for (const Moments& metric : metrics_) {
    const double variances = covariance(metric.squares, metric.sum, metric.sum) * slowdown_variance;
    const double correlation =
        variances > 1e-9 ? covariance(metric.with_slowdown, metric.sum, slowdown_.sum) / std::sqrt(variances) : 0;
    load.weights.push_back(to_percent(std::clamp(correlation, weight_min, 1.0)));
  }
  return load;
}

std::vector<double> distances_from(const Resources& wish, std::span<const Resources* const> nodes) {
  std::vector<double> distances(nodes.size());
  const auto add = [&](auto parameter) {
    std::vector<double> values;
    for (const Resources* node : nodes) values.push_back(static_cast<double>(std::invoke(parameter, *node)));
    values.push_back(static_cast<double>(std::invoke(parameter, wish)));
    scale(values, 0);
    for (std::size_t node = 0; node < nodes.size(); ++node)
      distances[node] += std::pow(values[node] - values.back(), 2);
  };
  if (wish.cores > 0) add(&Resources::cores);
  if (wish.memory > 0) add(&Resources::memory);
  if (wish.gpus > 0) add(&Resources::gpus);
  for (const std::string& tag : wish.tags) {
    add([&tag](const Resources& node) { return std::ranges::binary_search(node.tags, tag); });
  }
  for (double& distance : distances) distance = std::sqrt(distance);
  return distances;
}

std::vector<Fit> rank_by_fit(const Resources& needs, const std::optional<Resources>& wish,
                             std::span<const Candidate> candidates) {
  std::vector<Fit> fits;
  std::vector<const Resources*> nodes;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    if (!satisfies(*candidates[index].resources, needs)) continue;
    fits.push_back({index});
    nodes.push_back(candidates[index].resources);
  }
  if (fits.empty()) return fits;

  if (wish) {
    const std::vector<double> distances = distances_from(*wish, nodes);
    for (std::size_t index = 0; index < fits.size(); ++index) fits[index].distance = distances[index];
  }
  const Metrics weights = pooled_weights(candidates);
  std::vector<double> levels(fits.size());
  for (std::size_t metric = 0; metric < metric_count; ++metric) {
    std::ranges::transform(fits, levels.begin(),
                           [&](const Fit& fit) { return share_in(candidates[fit.candidate].load->levels, metric); });
    scale(levels, load_noise);
    for (std::size_t index = 0; index < fits.size(); ++index) fits[index].load += weights[metric] * levels[index];
  }
  std::ranges::stable_sort(fits, {}, [candidates](const Fit& fit) {
    const Candidate& candidate = candidates[fit.candidate];
    return std::tuple(fit.score(), -candidate.speed, -std::int64_t{candidate.free_cores}, candidate.name);
  });
  return fits;
}

}  // namespace artel

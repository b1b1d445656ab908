#include "lib/journal/estimates.hpp"

#include <algorithm>

#include "lib/journal/tuning.hpp"
#include "lib/task/limits.hpp"

namespace artel {

Estimates::Estimates(const Task& task) : task_(task) { take_in_new_rules(); }

void Estimates::take_in_new_rules() {
  for (const RuleId rule : task_.rules.ids(rules_.size())) {
    rules_.add({task_.rules[rule].estimate});
    if (rules_[rule].declared) set_work(rule, *rules_[rule].declared);
  }
}

void Estimates::remember(RuleId rule, Duration work) {
  if (!rules_[rule].work) set_work(rule, work);
}

double Estimates::weight_of(SubtaskId subtask) const {
  if (!task_.subtasks[subtask].settings) return 1;
  const auto seconds = [](const std::optional<Duration>& time) {
    return to_seconds(std::max<Duration>(time.value_or(0s), 1ms));
  };
  return seconds(task_.estimate_of(subtask)) / seconds(task_.rule_of(subtask).estimate);
}

std::optional<Duration> Estimates::scaled(SubtaskId subtask, std::optional<Duration> work) const {
  if (!work || !task_.subtasks[subtask].settings) return work;
  return from_seconds(std::clamp(to_seconds(*work) * weight_of(subtask), 1e-6, to_seconds(duration_max)));
}

void Estimates::learn(SubtaskId subtask, const Receipt& receipt, const Circumstances& run) {
  const RuleId rule = rule_of(subtask);
  Known& known = rules_[rule];
  const Duration work = from_seconds(to_seconds(receipt.duration) * run.speed / weight_of(subtask));
  if (run.is_cold && known.first_cold_run == 0s) known.first_cold_run = receipt.duration;
  if (known.recent.size() == samples_kept) known.recent.erase(known.recent.begin());
  known.recent.push_back({work, run.seat, run.ended - receipt.duration, run.is_cold});
  std::vector<Sample> sorted = known.recent;
  std::ranges::sort(sorted, {}, &Sample::work);
  set_work(rule, sorted[sorted.size() / 2].work);
  known.wrote = receipt.wrote;
  if (known.recent.size() >= samples_trusted && *known.work > underestimate_factor * *known.presumed) {
    known.presumed = known.work;
    ++underestimates_;
  }
}

bool Estimates::has_kept_pace_elsewhere(RuleId rule, SeatId seat, Duration since) const {
  const Known& known = rules_[rule];
  return std::ranges::any_of(known.recent, [&](const Sample& sample) {
    return sample.seat != seat && sample.began >= since && known.is_usual(sample);
  });
}

Duration Estimates::start_up(RuleId rule) const {
  return std::max<Duration>(rules_[rule].first_cold_run - rules_[rule].work.value_or(0s), 0s);
}

std::uint64_t Estimates::bytes_of(const Graph& graph, FileId file) const {
  const Subtask& maker = graph[*graph.task().files[file].maker];
  const Few<Blob>& wrote = rules_[maker.rule].wrote;
  if (wrote.empty()) return 0;
  // A subtask's outputs are mostly numbered in a row, which saves a search among thousands.
  std::size_t place = index_of(file) - index_of(maker.outputs.front());
  if (place >= maker.outputs.size() || maker.outputs[place] != file)
    place = static_cast<std::size_t>(std::ranges::find(maker.outputs, file) - maker.outputs.begin());
  return wrote[std::min(place, wrote.size() - 1)].size;
}

std::optional<Duration> Estimates::work(RuleId rule) const { return rules_[rule].work; }

std::optional<Duration> Estimates::rough_work(RuleId rule) const {
  if (known_rules_ == 0) return std::nullopt;
  return rules_[rule].work.value_or(known_work_ / known_rules_);
}

std::optional<Duration> Estimates::firm_work(RuleId rule) const {
  const Known& known = rules_[rule];
  if (known.recent.size() >= samples_trusted) return known.work;
  return known.declared ? std::max(known.declared, known.work) : std::nullopt;
}

std::optional<Duration> Estimates::benchmark(RuleId rule) const {
  const Known& known = rules_[rule];
  if (known.recent.size() < samples_trusted) return std::nullopt;
  const auto alike =
      std::ranges::count_if(known.recent, [&known](const Sample& sample) { return known.is_usual(sample); });
  return 2 * static_cast<std::size_t>(alike) > known.recent.size() ? known.work : std::nullopt;
}

void Estimates::set_work(RuleId rule, Duration work) {
  std::optional<Duration>& known = rules_[rule].work;
  work = std::max<Duration>(work, 1us);
  known_work_ += work - known.value_or(0s);
  if (!known) {
    ++known_rules_;
    rules_[rule].presumed = work;
  }
  known = work;
}

}  // namespace artel

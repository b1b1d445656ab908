#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>

#include "lib/io/worker.hpp"

// Whether a machine's owner wants it for themselves.
namespace artel {

/// The times are running totals.
struct OwnerSample {
  Duration clock{};
  Duration machine_cpu{};
  Duration agent_cpu{};  // With all its descendants, dead or alive.
  bool on_battery = false;
};

/// `root` holds proc/ and sys/. None if they do not tell the load.
std::optional<OwnerSample> sample_owner(const std::filesystem::path& root, pid_t agent);

/// Is quick to find the owner active, and slow to find them gone.
class OwnerJudge {
 public:
  static constexpr double busy_cores = 0.5;
  static constexpr double calm_cores = 0.3;
  /// One is not enough: a process that ends while the tree is read can be missed, or counted twice.
  static constexpr int busy_samples = 2;
  static constexpr Duration calm_time = 30s;
  /// After a longer gap between samples the machine has slept, and somebody has just woken it.
  static constexpr Duration gap_max = 10s;

  /// The owner counts as active until the samples have shown a load that is not high.
  bool is_active_after(const OwnerSample& sample);

 private:
  void weigh(double cores, Duration elapsed);

  std::optional<OwnerSample> last_;
  std::optional<bool> busy_;
  int busy_streak_ = 0;
  Duration calm_for_{};
};

/// Samples off the loop, and reports each change. The owner starts as active.
class OwnerWatch {
 public:
  static constexpr Duration interval = 1s;

  OwnerWatch(Loop& loop, std::filesystem::path root, std::function<void(bool active)> on_change);

 private:
  void look();

  std::filesystem::path root_;
  std::function<void(bool)> on_change_;
  OwnerJudge judge_;
  bool active_ = true;
  bool is_unreadable_ = false;
  Timer timer_;
  Worker reader_;  // Asking a battery can take a good part of a second.
};

}  // namespace artel

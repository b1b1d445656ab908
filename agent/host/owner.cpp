#include "agent/host/owner.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "agent/host/system_files.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

/// Adds up `count` numbers of clock ticks.
Duration time_in(const std::vector<std::string>& words, std::size_t first, std::size_t count) {
  std::uint64_t ticks = 0;
  for (std::size_t index = first; index < std::min(first + count, words.size()); ++index) {
    ticks += to_number(words[index]).value_or(0);
  }
  return from_seconds(static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK)));
}

/// After "pid (name)" and 11 more fields come its user and system time, then those of the children that it has reaped.
Duration cpu_of(const fs::path& proc, pid_t pid) {
  const std::string line = read_text(proc / std::to_string(pid) / "stat");
  return time_in(split(line.substr(line.rfind(')') + 1), " "), 11, 4);
}

bool is_draining(const fs::path& supply) {
  const bool powers_a_gadget = read_text(supply / "scope") == "Device";  // Such as a mouse.
  return !powers_a_gadget && read_text(supply / "status") == "Discharging";
}

}  // namespace

OwnerSample sample_owner(const fs::path& root, pid_t agent) {
  const fs::path proc = root / "proc";
  const std::string stat = read_text(proc / "stat");
  // "cpu user nice system idle ...". Interrupts are left out, as our own transfers cause many.
  OwnerSample sample{.machine_cpu = time_in(split(stat.substr(0, stat.find('\n')), " "), 1, 3)};
  sample.clock = from_seconds(std::strtod(read_text(proc / "uptime").c_str(), nullptr));
  sample.agent_cpu = cpu_of(proc, agent);
  for (const Descendant& process : list_descendants(agent, proc)) sample.agent_cpu += cpu_of(proc, process.pid);
  sample.on_battery = std::ranges::any_of(list_folder(root / "sys/class/power_supply"), is_draining);
  return sample;
}

bool OwnerJudge::is_active_after(const OwnerSample& sample) {
  if (last_ && sample.clock > last_->clock) {
    const Duration elapsed = sample.clock - last_->clock;
    const Duration owners = (sample.machine_cpu - last_->machine_cpu) - (sample.agent_cpu - last_->agent_cpu);
    weigh(to_seconds(owners) / to_seconds(elapsed), elapsed);
  }
  last_ = sample;
  return sample.on_battery || busy_.value_or(true);
}

void OwnerJudge::weigh(double cores, Duration elapsed) {
  busy_streak_ = cores > busy_cores ? std::min(busy_streak_ + 1, busy_samples) : 0;
  if (!busy_ && busy_streak_ == 0) busy_ = false;
  // A lone burst, such as a job of cron's, does not start the wait afresh.
  if (cores < calm_cores) calm_for_ += elapsed;
  if (busy_streak_ == busy_samples) {
    busy_ = true;
    calm_for_ = {};
  }
  if (calm_for_ >= calm_time) busy_ = false;
}

OwnerWatch::OwnerWatch(Loop& loop, fs::path root, std::function<void(bool)> on_change)
    : root_(std::move(root)), on_change_(std::move(on_change)), timer_(loop, [this] { look(); }), reader_(loop) {
  look();
}

void OwnerWatch::look() {
  reader_.compute([this] { return sample_owner(root_, getpid()); },
                  [this](const OwnerSample& sample) {
                    timer_.set_after(interval);
                    const bool active = judge_.is_active_after(sample);
                    if (std::exchange(active_, active) != active) on_change_(active);
                  });
}

}  // namespace artel

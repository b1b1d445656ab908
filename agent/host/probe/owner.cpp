#include "agent/host/probe/owner.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "agent/host/probe/system_files.hpp"
#include "lib/io/log.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

Duration cpu_of(const fs::path& proc, pid_t pid) {
  return read_process_status(proc / std::to_string(pid)).value_or(ProcessStatus{}).cpu;
}

bool is_draining(const fs::path& supply) {
  const bool powers_a_peripheral = read_text(supply / "scope") == "Device";  // Such as a mouse.
  // A USB-C port also says that it is discharging, when it could power something else.
  const std::string type = read_text(supply / "type");
  return (type == "Battery" || type == "UPS") && !powers_a_peripheral && read_text(supply / "status") == "Discharging";
}

}  // namespace

std::optional<OwnerSample> sample_owner(const fs::path& root, pid_t agent) {
  const fs::path proc = root / "proc";
  const std::string stat = read_text(proc / "stat");
  // "cpu user nice system idle ...". Interrupts are left out, as our own transfers cause many.
  OwnerSample sample{.machine_cpu = time_in(split(stat.substr(0, stat.find('\n')), " "), 1, 3)};
  sample.clock = from_seconds(std::strtod(read_text(proc / "uptime").c_str(), nullptr));
  if (sample.clock == 0s || sample.machine_cpu == 0s) return std::nullopt;
  sample.agent_cpu = cpu_of(proc, agent);
  for (const Descendant& process : list_descendants(agent, proc)) sample.agent_cpu += cpu_of(proc, process.pid);
  sample.on_battery = std::ranges::any_of(list_folder(root / "sys/class/power_supply"), is_draining);
  return sample;
}

bool OwnerJudge::is_active_after(const OwnerSample& sample) {
  if (last_ && sample.clock - last_->clock > gap_max) {
    busy_ = true;
    calm_for_ = {};
  } else if (last_ && sample.clock > last_->clock) {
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
                  [this](const std::optional<OwnerSample>& sample) {
                    timer_.set_after(interval);
                    if (!std::exchange(is_unreadable_, !sample) && is_unreadable_) {
                      log(LogLevel::warning,
                          "cannot tell whether the owner is active, as /proc/stat or /proc/uptime shows no load; "
                          "offering no cores until it does");
                    }
                    const bool active = !sample || judge_.is_active_after(*sample);
                    if (std::exchange(active_, active) != active) on_change_(active);
                  });
}

}  // namespace artel

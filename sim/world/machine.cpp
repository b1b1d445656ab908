#include "sim/world/machine.hpp"

#include "sim/world/world.hpp"

namespace artel::sim {
namespace {

constexpr std::size_t unsynced_files_max = 8;

}  // namespace

bool Disk::read(const Digest& digest) {
  if (damaged.erase(digest) > 0) files.erase(digest);
  return files.contains(digest);
}

bool Disk::write(const Digest& digest) {
  if (full) return false;
  files.insert(digest);
  damaged.erase(digest);
  unsynced.push_back(digest);
  if (unsynced.size() > unsynced_files_max) unsynced.pop_front();
  return true;
}

void Disk::lose_power(Random& random) {
  for (const Digest& digest : std::exchange(unsynced, {})) {
    if (random.chance(0.3)) files.erase(digest);
    if (random.chance(0.3) && files.contains(digest)) damaged.insert(digest);
  }
}

Machine::Machine(World& world, std::string name, Role role)
    : name(std::move(name)), role(role), address(this->name + ":1"), world_(world) {}

void Machine::crash(bool power_cut) {
  if (!up_) return;
  log(power_cut ? "loses power" : "crashes");
  world_.network.detach(*this, !power_cut);
  up_ = paused_ = false;
  ++life_;
  held_up_.clear();
  computations_.clear();
  transfers_.reset();
}

void Machine::resume() {
  paused_ = false;
  for (std::function<void()>& action : std::exchange(held_up_, {})) after(0s, std::move(action));
}

void Machine::after(Duration delay, std::function<void()> action) {
  world_.events.after(delay, [this, life = life_, action = std::move(action)]() mutable {
    if (life != life_) return;
    paused_ ? held_up_.push_back(std::move(action)) : action();
  });
}

void Machine::compute(Duration work, std::function<void()> action) {
  const Duration takes = from_seconds(to_seconds(work) / speed);
  const std::uint64_t id = ++computations_begun_;
  computations_[id] = {world_.events.now() + takes, speed, std::move(action)};
  after(takes, [this, id] {
    if (const auto done = computations_.extract(id)) done.mapped().action();
  });
}

void Machine::change_speed(double to) {
  speed = to;
  for (auto& [id, going] : std::exchange(computations_, {})) {
    const double seconds_left = std::max(to_seconds(going.end - world_.events.now()), 0.0);
    compute(from_seconds(seconds_left * going.speed), std::move(going.action));
  }
}

Exchange& Machine::transfers() {
  if (!transfers_) transfers_.emplace(world_, *this);
  return transfers_->exchange;
}

void Machine::come_up() {
  log("starts");
  up_ = true;
  ++life_;
  world_.network.attach(*this);
}

TimePoint Machine::now() const { return clock.read(world_.events.now()); }

void Machine::set_timer(TimePoint time, std::function<void()> wake) {
  after(clock.until(time, world_.events.now()), [this, timer = ++timers_, wake = std::move(wake)] {
    if (timer == timers_) wake();
  });
}

void Machine::log(const std::string& text) const { world_.trace.note(world_.events.now(), name, text); }

}  // namespace artel::sim

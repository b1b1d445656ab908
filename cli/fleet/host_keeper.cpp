#include "cli/fleet/host_keeper.hpp"

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/io/process_limits.hpp"

namespace artel::cli {
namespace {

/// Before a lost host is tried again. It doubles, unless the host had stayed for the longest pause.
constexpr Duration retry_pause_min = 1s;
constexpr Duration retry_pause_max = 60s;
constexpr Duration clearing_up_time = 2s;

}  // namespace

HostKeeper::HostKeeper(FleetPlan plan, const std::vector<FleetHost>& hosts, Handlers handlers)
    : plan_(std::move(plan)), handlers_(std::move(handlers)) {
  for (const FleetHost& host : hosts) waiting_.push_back(&hosts_.emplace_back(*this, host));
  thread_ = start_thread([this] {
    connect_some();
    loop_.run();
    wind_down(&HostSession::hang_up);
    loop_.run_for(clearing_up_time, [this] { return are_all_gone(); });
    hosts_.clear();
  });
}

HostKeeper::~HostKeeper() {
  loop_.post([this] { loop_.stop(); });
}

void HostKeeper::leave() {
  loop_.post([this] { wind_down(&HostSession::leave); });
}

void HostKeeper::wind_down(void (HostSession::*farewell)()) {
  is_leaving_ = true;
  waiting_.clear();
  for (Host& host : hosts_) {
    host.retry.cancel();
    if (host.session) (*host.session.*farewell)();
  }
  if (are_all_gone()) handlers_.on_all_gone();
}

bool HostKeeper::are_all_gone() const {
  return std::ranges::none_of(hosts_, [](const Host& host) { return host.session != nullptr; });
}

void HostKeeper::line_up(Host& host) {
  waiting_.push_back(&host);
  connect_some();
}

void HostKeeper::connect_some() {
  while (!waiting_.empty() && std::cmp_less(std::ranges::count(hosts_, true, &Host::is_logging_in), logins_max)) {
    Host& host = *waiting_.front();
    waiting_.pop_front();
    const auto on_end = [this, &host](const std::optional<std::string>& cause) {
      loop_.defer([this, &host, cause] { on_ended(host, cause); });
    };
    try {
      host.session = std::make_unique<HostSession>(
          loop_, plan_, host.host,
          HostSession::Handlers{[this, &host] { on_logged_in(host); }, [this, &host] { on_joined(host); }, on_end});
      host.is_logging_in = host.host.destination.has_value();
    } catch (const Error& error) {
      on_end(error.what());
    }
  }
}

void HostKeeper::on_logged_in(Host& host) {
  host.is_logging_in = false;
  connect_some();
}

void HostKeeper::on_joined(Host& host) {
  host.present_since = Loop::now();
  const bool is_back = std::exchange(host.has_ever_joined, true);
  handlers_.on_news({is_back ? News::Kind::back : News::Kind::joined, host.host.name});
}

void HostKeeper::on_ended(Host& host, const std::optional<std::string>& cause) {
  host.session.reset();
  on_logged_in(host);
  if (is_leaving_) return are_all_gone() ? handlers_.on_all_gone() : void();
  if (!cause) return;  // It was drained, and is not to come back.
  // To try again after a refused login could get this machine banned there.
  if (!host.has_ever_joined) return handlers_.on_news({News::Kind::unusable, host.host.name, *cause});

  if (const std::optional<TimePoint> since = std::exchange(host.present_since, std::nullopt)) {
    handlers_.on_news({News::Kind::lost, host.host.name, *cause});
    if (Loop::now() - *since > retry_pause_max) host.pause = {};
  }
  host.pause = std::clamp(2 * host.pause, retry_pause_min, retry_pause_max);
  host.retry.set_after(host.pause);
}

}  // namespace artel::cli

#include "lib/net/resolver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/io/process_limits.hpp"

namespace artel {
namespace {

constexpr Duration await_max = 1s;

}  // namespace

/// All that a lookup's thread knows of the resolver, which it may outlive.
struct Resolver::Mailbox {
  std::mutex mutex;
  Resolver* owner = nullptr;  // Written on the loop's thread, under the mutex.
};

Resolver::Resolver(Loop& loop, std::function<void(const std::string&)> on_answer)
    : loop_(loop), on_answer_(std::move(on_answer)), mailbox_(std::make_shared<Mailbox>()) {
  mailbox_->owner = this;
}

Resolver::~Resolver() {
  const std::scoped_lock lock(mailbox_->mutex);
  mailbox_->owner = nullptr;
}

void Resolver::look_up(const HostPort& place) {
  const TimePoint now = Loop::now();
  if (!place.is_name() || now < names_[place.host].next_lookup) return;
  names_[place.host].next_lookup = TimePoint::max();

  const auto post = [mailbox = mailbox_, name = place.host, now](Answer answer) {
    const std::scoped_lock lock(mailbox->mutex);
    if (mailbox->owner == nullptr) return;
    mailbox->owner->loop_.post([mailbox, name, now, answer = std::move(answer)] {
      if (mailbox->owner != nullptr) mailbox->owner->on_answer(name, answer, now);
    });
  };
  try {
    start_thread([post, name = place.host] {
      try {
        post({.literals = resolve_all(name)});
      } catch (const ConnectionError& error) {
        post({.problem = error.what()});
      }
    }).detach();
  } catch (const Error& error) {
    post({.problem = fmt::format("cannot look up '{}': {}", place.host, error.what())});
  }
}

void Resolver::await(std::span<const HostPort> places) {
  for (const HostPort& place : places) look_up(place);
  loop_.run_for(await_max, [&] { return std::ranges::all_of(places, std::bind_front(&Resolver::has_answered, this)); });
}

bool Resolver::has_answered(const HostPort& place) const {
  const auto found = names_.find(place.host);
  return found == names_.end() ? !place.is_name() : found->second.has_answered;
}

std::vector<std::string> Resolver::literals_of(const HostPort& place) const {
  if (!place.is_name()) return {place.host};
  return has_answered(place) ? names_.at(place.host).answer.literals : std::vector<std::string>();
}

std::string Resolver::problem_of(const HostPort& place) const {
  if (!literals_of(place).empty()) return {};
  if (has_answered(place)) return names_.at(place.host).answer.problem;
  return fmt::format("cannot find the host '{}': no name server has answered yet", printable(place.host));
}

std::vector<std::string> Resolver::require_literals_of(const HostPort& place) const {
  std::vector<std::string> literals = literals_of(place);
  if (literals.empty()) throw ConnectionError(problem_of(place));
  return literals;
}

void Resolver::on_answer(const std::string& name, Answer answer, TimePoint asked) {
  Name& known = names_.at(name);
  if (!answer.literals.empty() || known.answer.literals.empty()) known.answer = std::move(answer);
  known.next_lookup = asked + interval_min;
  known.has_answered = true;
  on_answer_(name);
}

}  // namespace artel

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lib/io/loop.hpp"
#include "lib/net/address.hpp"

namespace artel {

/// Looks up hosts' names for a loop, each on a thread of its own, so that a silent name server holds up no other name.
/// Nobody waits for those threads, not even the destructor. A place that is a literal stands for itself.
class Resolver {
 public:
  /// Between the starts of two lookups of one name.
  static constexpr Duration interval_min = 1s;

  /// The handler is called from the loop after each lookup, whether or not that found anything.
  Resolver(Loop& loop, std::function<void(const std::string& name)> on_answer);
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;
  ~Resolver();

  /// Starts a lookup, unless one is going or has just been made.
  void look_up(const HostPort& place);
  /// Looks them up, and turns the loop until each has an answer, or for a second.
  void await(std::span<const HostPort> places);

  bool has_answered(const HostPort& place) const;
  /// What the last lookup that succeeded found, so that a known host outlasts its name server.
  std::vector<std::string> literals_of(const HostPort& place) const;
  /// Why there are none, as a sentence for the user. Empty if there are some.
  std::string problem_of(const HostPort& place) const;
  /// Throws ConnectionError if there are none.
  std::vector<std::string> require_literals_of(const HostPort& place) const;

 private:
  struct Answer {
    std::vector<std::string> literals;
    std::string problem;
  };
  struct Name {
    Answer answer;
    TimePoint next_lookup;  // Never, while one is going.
    bool has_answered = false;
  };
  struct Mailbox;

  void on_answer(const std::string& name, Answer answer, TimePoint asked);

  Loop& loop_;
  std::function<void(const std::string&)> on_answer_;
  std::map<std::string, Name> names_;
  std::shared_ptr<Mailbox> mailbox_;
};

}  // namespace artel

#pragma once

#include <poll.h>

#include <optional>
#include <string>

#include "agent/host/run/environment.hpp"
#include "lib/io/descriptor.hpp"
#include "lib/journal/entry.hpp"

namespace artel {

/// The line that asks a worker for a run. Throws BadInput if JSON cannot carry it.
std::string request_for_worker(const std::string& folder, const Variables& variables);

/// Our end of the socket on which a process is asked for one run after another, and answers each with a line. It never
/// blocks.
class WorkerSocket {
 public:
  struct Answer {
    std::optional<Failure> failure;
    std::string refusal;  // As fork_server.py may give it.
  };

  WorkerSocket();
  Descriptor take_other_end() { return std::move(other_end_); }

  void ask(std::string request);
  pollfd watch() const;
  /// Sends and reads what it can. Nonsense is an answer too, and a failure.
  std::optional<Answer> exchange();

  /// Since the last answer, it has neither said anything nor closed.
  bool is_quiet();
  bool is_closed() const { return is_closed_; }
  /// It closed without having read all of the request.
  bool was_ignored() const { return was_ignored_; }

 private:
  void send_more();

  Descriptor socket_;
  Descriptor other_end_;
  std::string unsent_;
  std::string received_;
  bool is_closed_ = false;
  bool was_ignored_ = false;
};

}  // namespace artel

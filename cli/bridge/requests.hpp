#pragma once

#include <thread>

#include "cli/bridge/answers.hpp"
#include "lib/client/batch_writer.hpp"

namespace artel::cli {

/// The program has closed the bridge's stdin without closing the task.
struct ProgramGone {};

/// Reads a bridge's requests from stdin, on a thread of its own, and sends all that have come as one batch. What it
/// throws leaves the loop.
class Requests {
 public:
  struct Options {
    Summary task;
    std::filesystem::path folder;      // Relative sources start there.
    std::optional<Resources> machine;  // Of a local pool.
  };

  Requests(Loop& loop, const Pool& pool, Answers& answers, Options options);
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;
  ~Requests() { line_.stop(); }

 private:
  void serve();
  void read_some();

  Loop& loop_;
  Answers& answers_;
  Options options_;
  std::string unread_;
  SideLine line_;
  std::jthread thread_;
};

}  // namespace artel::cli

#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "agent/host/run/channel.hpp"
#include "lib/io/loop.hpp"

namespace artel {

/// Takes what commands print to every board, a little at a time, and keeps it until each has written it.
class LogShipper {
 public:
  struct Options {
    std::string agent;
    std::vector<Address> boards;
    Duration patience{};  // For a board's answer, and the longest that a run's end is held back.
    /// Past either, the oldest excerpts are cut.
    std::size_t backlog_bytes_max = std::size_t{64} << 20U;
    std::size_t backlog_items_max = 100'000;
    std::function<void(const Address&, LogBatch)> send;
    std::function<void(RunEnded)> on_ended;
  };

  LogShipper(Loop& loop, Options options);

  void on_started(const StartRun& start);
  void on_printed(RunId run, Printed printed);
  /// Passes it on once the run's logs are on their way to every board that answers, so that they arrive before the
  /// news of its end.
  void on_ended(RunEnded ended);

  void on_received(const Received& received);
  void on_closed(const Address& address);
  /// A new one gets what some other board has yet to write, and all that follows.
  void set_boards(const std::vector<Address>& boards);
  void set_patience(Duration patience) { options_.patience = patience; }

 private:
  /// An item's place in the backlog. They count from 1.
  using Number = std::uint64_t;

  struct Run {
    TaskId task{};
    SubtaskKey subtask{};
    Claim claim;
    Number latest = 0;
    /// For each stream, the items of the tail, each with the offset of its end.
    std::array<std::vector<std::pair<Number, std::uint64_t>>, 2> tails;
  };

  struct HeldEnding {
    RunEnded ended;
    Number latest = 0;
    TimePoint until;
  };

  /// Our dealings with one board.
  struct BoardProgress {
    Address board;
    Number sent = 0;
    Number written = 0;
    std::map<Number, std::size_t> unanswered;  // The weight of each log batch.
    std::size_t weight = 0;                    // Of them all.
    TimePoint answer_due;
    bool is_away = false;   // Nothing is sent until it is heard from.
    bool is_prompt = true;  // Runs wait for it.
  };

  void trim_tail(Run& run, OutputStream output_stream, std::uint64_t size);
  void keep_backlog_in_bounds();
  void discard(Number number);
  void on_written(BoardProgress& progress, Number number);
  static void start_over(BoardProgress& progress);
  void send_more(BoardProgress& progress);
  bool is_on_its_way(Number number) const;
  void advance();

  Options options_;
  std::vector<BoardProgress> progress_;
  std::map<RunId, Run> runs_;
  std::deque<HeldEnding> held_;
  std::map<Number, LogItem> backlog_;
  std::size_t backlog_bytes_ = 0;
  Number latest_ = 0;
  Number emptied_ = 0;  // Items up to this one have lost their bytes.
  Timer timer_;
};

}  // namespace artel

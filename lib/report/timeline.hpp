#pragma once

#include <map>
#include <unordered_map>

#include "lib/journal/view.hpp"
#include "lib/report/event_log.hpp"

namespace artel {

/// Who did what and when, in a lane for each agent: what the dashboard, `watch` and `trace` draw. An EventLog fills
/// it in. Items are appended, and only runs change afterwards; but a long loop's oldest runs and transfers are dropped.
class Timeline {
 public:
  enum class Outcome : std::uint8_t {
    running,
    done,
    failed,
    retried,     // It failed, and had a retry left or was in doubt.
    stopped,     // Its agent gave it up, or the task ended.
    lost,        // With its agent.
    superseded,  // It succeeded, but its outputs were lost or another run's count.
  };

  struct Lane {
    std::string agent;
    std::uint32_t rows = 1;  // The most runs that it has had at once.
  };

  /// From this time on, the lane's agent stands so and holds so many cores.
  struct Step {
    std::uint32_t lane = 0;
    Duration time{};
    Liveness liveness = Liveness::alive;
    std::uint32_t cores = 0;
  };

  /// A checkpoint that a run has saved.
  struct Save {
    Duration time{};
    Duration work{};  // In it, over all runs.
  };

  struct Run {
    SubtaskKey subtask{};
    std::uint32_t lane = 0;
    std::uint32_t row = 0;
    Duration start{};
    std::optional<Duration> end;
    std::optional<Duration> command_time;  // Without the staging and storing of its files.
    Outcome outcome = Outcome::running;
    std::optional<Duration> superseded_at;
    std::string reason;
    std::vector<Save> saves;             // The latest `saves_max`.
    Duration resumed{};                  // The work in the checkpoint that it started from.
    std::optional<Duration> kept_until;  // Another run went on from what it had saved at this time.

    bool is_wasted() const { return outcome != Outcome::running && outcome != Outcome::done; }
  };

  struct Transfer {
    std::uint32_t lane = 0;  // The receiver's.
    SeatId source{};         // Nobody stands for a board.
    Duration start{};
    Duration end{};
    Digest digest;
  };

  struct Content {
    std::string path;
    std::uint64_t size = 0;
  };

  struct Change {
    enum class Of : std::uint8_t { step, run, transfer, mark } of;
    std::uint32_t index = 0;
  };

  /// Of the events that name a subtask, such as failures, only this many become marks. Its runs tell the rest.
  static constexpr std::size_t subtask_marks_max = 100;
  static constexpr std::size_t saves_max = 32;

  /// The view has just applied the entry, which must outlive this object.
  void take_in(const View& view, SeatId author, const KeptEntry& entry);
  /// Decides which runs count, once the view has applied a page of entries with these changes.
  void settle(const View& view, std::span<const SubtaskId> changes);
  /// After it, no entry of a settled round need outlive this object, and positions in `changes` may be void.
  void forget_settled_rounds(const View& view);
  /// Keeps the turning points among the events.
  void mark(std::span<const TaskEvent> events);
  void end(Duration time);

  const std::vector<Lane>& lanes() const { return lanes_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Run>& runs() const { return runs_; }
  const std::vector<Transfer>& transfers() const { return transfers_; }
  const std::vector<TaskEvent>& marks() const { return marks_; }
  /// All that has been added or changed, in order, so that a reader can go on from a position.
  const std::vector<Change>& changes() const { return changes_; }
  /// Empty until its maker's receipt has come.
  const Content& content_of(const Transfer& transfer) const;

 private:
  using RunNumber = std::uint32_t;

  struct Seat {
    std::uint32_t lane = 0;
    Liveness liveness = Liveness::alive;
    std::uint32_t cores = 0;
    std::optional<Duration> gone_at;
    std::vector<bool> busy_rows;
    std::map<SubtaskKey, RunNumber> open_runs;  // A lost seat's stay, for it may come back and end them.
  };
  struct Success {
    RunNumber run = 0;
    SeatId seat{};
    const Receipt* receipt = nullptr;
    bool has_counted = false;
  };
  struct History {
    Round round{};  // Of the latest entry about it.
    std::vector<RunNumber> runs;
    std::vector<Success> successes;
  };

  Seat& seat_of(const Member& member);
  void follow(const Member& member, Duration at);
  void step(Seat& seat, Duration at, Liveness liveness, std::uint32_t cores, const std::string& reason);
  RunNumber open(Seat& seat, SubtaskKey subtask, Duration at);
  void close(Seat& seat, RunNumber run, Duration at, Outcome outcome, std::string reason);
  void take_in(const Member& author, const Receipt& receipt, Duration at);
  void resume(RunNumber number, Duration work);
  void save(const Seat& seat, const Checkpointed& checkpointed, Duration at);
  void judge(const View& view, SubtaskId subtask);
  Duration superseded_at(const History& history, const Success& success, Duration now) const;
  void learn_contents(const View& view);
  void drop_oldest_runs();
  Run& change(RunNumber run);

  template <class Item>
  void append(std::vector<Item>& items, Change::Of kind, Item item) {
    changes_.push_back({kind, static_cast<std::uint32_t>(items.size())});
    items.push_back(std::move(item));
  }

  std::vector<Lane> lanes_;
  std::vector<Step> steps_;
  std::vector<Run> runs_;
  std::vector<Transfer> transfers_;
  std::vector<TaskEvent> marks_;
  std::vector<Change> changes_;

  std::map<SeatId, Seat> seats_;
  std::vector<SeatId> occupants_;  // By lane, its latest seat.
  std::unordered_map<SubtaskKey, History> histories_;
  std::vector<const Receipt*> unsettled_;
  std::unordered_map<Digest, Content> contents_;
  bool knows_shipped_files_ = false;
  std::size_t subtask_marks_ = 0;
};

std::string_view to_string(Timeline::Outcome outcome);

}  // namespace artel

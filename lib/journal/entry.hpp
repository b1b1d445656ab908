#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "lib/base/encoded.hpp"
#include "lib/graph/cache_key.hpp"
#include "lib/plan/demand.hpp"
#include "lib/plan/offer.hpp"
#include "lib/task/batch.hpp"
#include "lib/task/growth.hpp"
#include "lib/task/task.hpp"
#include "lib/trust/vote.hpp"

namespace artel {

/// The right to run a subtask once. Of two claims on one subtask the higher wins.
struct Claim {
  SeatId author{};          // Who founded or seized.
  std::uint32_t epoch = 0;  // Rises with each seizure.
  std::uint32_t hops = 0;   // Rises with each hand-over.

  /// Under a rule with `at_most`, only such a claim allows a run. The steward gives out no more than that.
  bool is_permit() const { return epoch % 2 == 1; }

  bool operator==(const Claim&) const = default;
  auto operator<=>(const Claim& other) const {
    return std::tie(epoch, author, hops) <=> std::tie(other.epoch, other.author, other.hops);
  }
  ARTEL_POSITIONS(epoch, author, hops)
};

/// Orders plans, and wanted notices: the latest wins.
struct Edition {
  std::uint32_t epoch = 0;
  SeatId author{};

  auto operator<=>(const Edition&) const = default;
  ARTEL_POSITIONS(epoch, author)
};

/// How many entries of a seat's journal somebody has.
struct Cursor {
  SeatId seat{};
  std::uint32_t count = 0;

  ARTEL_POSITIONS(seat, count)
};

/// Opens every journal. The founder starts as owner of every subtask.
struct Joined {
  std::string agent;
  Address address;
  Offer offer;
  bool founder = false;

  ARTEL_FIELDS(agent, address, offer, founder)
};

/// The author's cores, speed or link changed.
struct Offered {
  Offer offer;
  std::string reason;
  bool steps_back = false;  // It is too slow to be the steward.

  ARTEL_FIELDS(offer, reason, steps_back)
};

enum class Liveness : std::uint8_t { alive, lost, left };

/// Who bore a verdict out. The fewer of the pool a judge can reach, the likelier it is the one that is cut off.
enum class Witness : std::uint8_t { none, member, board };

/// Per seat, the highest (incarnation, liveness) wins. Only the seat itself raises its incarnation.
struct Declared {
  SeatId seat{};
  std::uint32_t incarnation = 0;
  Liveness liveness = Liveness::alive;
  std::string reason;
  Witness witness = Witness::board;    // For a verdict of lost...
  std::optional<Duration> read_until;  // ...with the time of the seat's last entry that its judge had.

  ARTEL_FIELDS(seat, incarnation, liveness, reason, witness, read_until)
};

/// The author is about to seize, and asks every live member to answer first. An empty roll ends the call before it.
struct RollCalled {
  std::uint32_t call = 0;    // Counts from 1 for each author.
  std::vector<SeatId> roll;  // Whom it takes to be live, sorted.
  std::uint64_t read = 0;    // A hash of its cursors in all other journals.

  ARTEL_FIELDS(call, roll, read)
};

/// Names all that its author had read when the call reached it, but for the journals of those who answer for
/// themselves. It names nothing if the caller had read just the same.
struct Answered {
  SeatId caller{};
  std::uint32_t call = 0;
  std::vector<Cursor> cursors;

  ARTEL_FIELDS(caller, call, cursors)
};

struct Grant {
  SubtaskKey subtask{};
  Claim claim;

  ARTEL_POSITIONS(subtask, claim)
};

enum class Grounds : std::uint8_t {
  planned,  // Handed over to match a plan.
  asked,    // Handed over to a member with a free core.
  refused,  // Handed over by an owner that cannot run it.
  retry,
  seized,
  backup,  // Seized from a straggler, whose run goes on.
  permit,  // The rule's `at_most` has room for it.
};

/// Gives subtasks a new owner.
struct Claimed {
  SeatId owner{};
  Grounds grounds = Grounds::planned;
  Edition plan;  // The newest that the author knew. Only a newer one moves these subtasks again.
  std::vector<Grant> grants;
  SeatId straggler{};  // For a backup, who is late.

  ARTEL_POSITIONS(owner, grounds, plan, grants, straggler)
};

struct Lane {
  SeatId seat{};
  Offer offer;  // What the plan counted on.
  std::vector<SubtaskKey> subtasks;
  std::vector<Duration> starts;  // In a plan that was searched for: each subtask's, counted from the plan.

  ARTEL_FIELDS(seat, offer, subtasks, starts)
};

struct Move {
  SeatId from{};
  SeatId to{};
  std::uint32_t subtasks = 0;

  ARTEL_POSITIONS(from, to, subtasks)
};

/// A reshuffle: advice on who should run what, in which order. `reason` and `moves` are for the user.
struct Planned {
  std::uint32_t epoch = 0;
  std::vector<Lane> lanes;
  std::uint32_t left_out = 0;  // Subtasks that lie too far ahead to be planned yet.
  std::string reason;
  std::vector<Move> moves;
  bool searched = false;    // It improves on the plan before, for the same members.
  bool is_routine = false;  // It only shares out a loop's next rounds, or a batch.
  bool is_for_a_fault = false;

  ARTEL_FIELDS(epoch, lanes, left_out, reason, moves, searched, is_routine, is_for_a_fault)
};

struct Wanted {
  std::uint32_t epoch = 0;
  Demand demand;

  ARTEL_FIELDS(epoch, demand)
};

struct Started {
  SubtaskKey subtask{};
  Claim claim;
  Hash128 read;          // As in its receipt.
  Duration resumed{};    // The work in the checkpoint that it starts from.
  bool is_cold = false;  // It has to start a warm process first.

  ARTEL_POSITIONS(subtask, claim, read, resumed, is_cold)
};

struct Failure {
  std::string reason;  // "exit status 3", "timed out after 10s", ...
  std::optional<std::int32_t> exit_code;
  std::string stderr_tail;
  bool will_retry = false;  // It is not the last word on its subtask...
  bool in_doubt = false;    // ...though no retry is left, for it may be the node's doing.
  bool yields = false;      // Its author knew of no success, so any goes before it, as does a run that is still going.
  /// It timed out after saving new state, so the next run has less to do, wherever that is.
  bool clears_its_node = false;
  bool has_outgrown_its_memory = false;
  std::optional<Blob> remains;  // A directory with what the run had written.

  ARTEL_FIELDS(reason, exit_code, stderr_tail, will_retry, in_doubt, yields, clears_its_node, has_outgrown_its_memory,
               remains)
};

/// What a run's processes took.
struct RunUsage {
  Duration cpu{};
  std::uint64_t peak_memory = 0;
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;

  ARTEL_POSITIONS(cpu, peak_memory, read_bytes, written_bytes)
};

/// How a run ended. It spends the claim, and its author holds what it wrote.
struct Receipt {
  SubtaskKey subtask{};
  Claim claim;
  Hash128 read;     // A fingerprint of its inputs' paths and contents.
  Few<Blob> wrote;  // One for each declared output, unless it failed.
  Rare<Failure> failure;
  Duration duration{};
  Duration exposure{};        // What it would take to make the outputs again, with the ancestors that have no copy.
  bool reissued = false;      // Restores a displaced receipt: nothing ran, and the author need not hold the files.
  std::vector<Piece> pieces;  // By path.
  std::optional<CacheKey> cache_key;  // For a success that no volunteer's word is needed for.
  Rare<Vote> vote;                    // For a success that a verifier took.
  Rare<std::string> warning;          // For the user, of a success.
  RunUsage usage;
  Rare<std::vector<InlineFile>> reported;  // Its tiny outputs, if its rule asks for that.

  ARTEL_POSITIONS(subtask, claim, read, wrote, failure, duration, exposure, reissued, pieces, cache_key, vote, warning,
                  usage, reported)
};

/// A run ended with nothing to show. It spends the claim, and none of the subtask's retries.
struct Abandoned {
  SubtaskKey subtask{};
  Claim claim;
  std::string reason;
  bool disk_full = false;
  std::optional<Failure> inability;  // The author could not start it, or not see it through.
  std::uint64_t memory = 0;          // If the run has outgrown its memory, what the next one gets.

  ARTEL_FIELDS(subtask, claim, reason, disk_full, inability, memory)
};

/// The author now has these files, or no longer has them.
struct Holds {
  std::vector<Digest> digests;
  bool held = true;
  std::uint32_t fetch_ms = 0;  // For the user: if not zero, its one file has just taken this long to come...
  SeatId source{};             // ...from this seat, or else from a board.

  ARTEL_POSITIONS(digests, held, fetch_ms, source)
};

/// The board has this file, or turned out not to. The highest (version, parked) wins. Shipped files start parked.
struct Parked {
  Digest digest;
  std::uint32_t version = 0;
  bool parked = true;

  ARTEL_FIELDS(digest, version, parked)
};

/// The author is fetching this large file, and passes it on as it arrives to those with a later place.
struct RelayPlace {
  Digest digest;
  std::uint64_t place = 0;  // Zero once it no longer is.

  ARTEL_FIELDS(digest, place)
};

/// This volunteer is on the blacklist. No receipt that rests on its word stands, whenever it was written.
struct Blacklisted {
  std::string volunteer;
  ARTEL_FIELDS(volunteer)
};

/// The author has compared the cached runs' contexts with what it sees, for the rules that it fits.
struct Confirmed {
  std::vector<Hash128> contexts;  // Those that still hold, each as `context_key` gives it.
  std::uint32_t commands = 0;     // In the last entry of its answer: how many the graph had.

  ARTEL_FIELDS(contexts, commands)
};

/// The author's node lacks these absolute inputs, or has them after all. Each is named by `key_of_path`.
struct PathsLacked {
  std::vector<std::uint64_t> paths;
  bool lacked = true;

  ARTEL_FIELDS(paths, lacked)
};

/// The state that a run has saved, from which another may go on.
struct Checkpoint {
  Blob blob;
  bool is_directory = false;
  Hash128 read;      // As in a receipt.
  Duration saved{};  // The time that has gone into it, over all runs.

  bool operator==(const Checkpoint&) const = default;
  ARTEL_POSITIONS(blob, is_directory, read, saved)
};

enum class Custody : std::uint8_t { made, copied, parked };

/// The author holds this checkpoint, or has put it on the board. It takes the place of the author's one before.
struct Checkpointed {
  SubtaskKey subtask{};
  Checkpoint checkpoint;
  Custody custody = Custody::made;

  ARTEL_POSITIONS(subtask, checkpoint, custody)
};

/// An agent's part in the work that stands: time on one core of speed 1.
struct Share {
  std::string agent;
  Duration work{};

  ARTEL_POSITIONS(agent, work)
};

/// An outcome that stands whatever else is written.
struct Pin {
  SubtaskKey subtask{};
  SeatId author{};
  Rare<Receipt> receipt;  // None if the subtask was skipped.

  ARTEL_POSITIONS(subtask, author, receipt)
};

/// The rounds before this one are over, and this is all that is left of them: no entry about them counts any longer.
/// The highest (round, author) wins. One that opens a new generation, with nothing in it, starts the loops afresh.
struct Settled {
  Round round{};
  std::vector<std::string> last_rounds;  // Of the loops before that round's.
  std::vector<SettledSubtask> subtasks;
  std::vector<Pin> pins;  // For those, and for all outside the loops that the settled rounds rest on.
  std::vector<Parked> parked;

  // For the user and the accounts.
  std::uint64_t forgotten = 0;  // Subtasks that are done and gone...
  std::uint64_t reused = 0;     // ...of which these were reused.
  std::uint64_t left_out = 0;   // Those that were skipped and are gone.
  Duration core_time{};         // Of the runs of the forgotten.
  std::vector<Share> shares;    // Of those, and of the pinned.

  ARTEL_FIELDS(round, last_rounds, subtasks, pins, parked, forgotten, reused, left_out, core_time, shares)
};

/// The author of an open task's batches. No agent draws it, since their seats are odd.
inline constexpr SeatId user_seat{2};

/// The task's user has appended a batch. It is the only kind of entry in that journal.
struct Added {
  Encoded<Batch> batch;
  std::string seal;  // Which hosts verify: see lib/net/seal.hpp.

  ARTEL_FIELDS(batch, seal)
};

/// In a span, takes the place of entries that later ones have superseded.
struct Omitted {
  std::uint32_t entries = 0;
  ARTEL_POSITIONS(entries)
};

/// A kind's position is its number on the wire and on disk: only ever append.
using Fact =
    std::variant<Joined, Offered, Declared, RollCalled, Answered, Claimed, Planned, Wanted, Started, Receipt, Abandoned,
                 Holds, Parked, RelayPlace, Blacklisted, Confirmed, Omitted, Settled, Checkpointed, PathsLacked, Added>;

struct Entry {
  Duration at{};  // Since the task was posted, and later than every entry that its author had seen.
  Fact fact;
  Round round{};  // If it has one, it counts only until that round is settled.

  /// How many of its journal's entries it stands for.
  std::uint32_t length() const { return std::holds_alternative<Omitted>(fact) ? std::get<Omitted>(fact).entries : 1; }

  ARTEL_POSITIONS(at, fact, round)
};

/// Consecutive entries of one seat's journal.
struct Span {
  SeatId seat{};
  std::uint32_t first = 0;  // Counts from 0.
  std::vector<Entry> entries;

  ARTEL_POSITIONS(seat, first, entries)
};

}  // namespace artel

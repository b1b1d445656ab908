#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lib/base/amount.hpp"
#include "lib/journal/entry.hpp"
#include "lib/plan/fit.hpp"
#include "lib/wire/log_messages.hpp"
#include "lib/wire/market_messages.hpp"
#include "lib/wire/volunteer_messages.hpp"

namespace artel {

/// What a credential lets its holder do.
enum class Role : std::uint8_t { board, user, agent, volunteer };

/// The user that the pool's own key acts as. It may cancel any task.
inline constexpr std::string_view pool_key_name = "pool.key";

enum class Mode : std::uint8_t { init, choose_task, wait, join_community, choose_subtask, execute };
enum class TaskState : std::uint8_t { waiting, running, done, failed, rejected, cancelled };

/// As users see them: `choose-task`, `done`.
std::string_view to_string(Mode mode);
std::string_view to_string(TaskState state);

/// All that a board knows of a task before anybody works on it.
struct Posting {
  TaskId task{};
  std::string name;
  Blob graph;  // The encoded Task, in the board's store.
  std::uint32_t subtasks = 0;
  Demand demand;
  std::optional<Duration> deadline;
  double reward = 0;
  std::string seal;        // Its user's signature, which hosts verify: see lib/net/seal.hpp.
  std::string user;        // The board's host reads it off the seal.
  std::uint32_t home = 0;  // The board that accepted it first, by its place in the pool file.
  double work = 0;         // Core-seconds, roughly.
  std::optional<Amount> budget;

  ARTEL_FIELDS(task, name, graph, subtasks, demand, deadline, reward, seal, user, home, work, budget)
};

struct ResultFile {
  std::string path;  // A directory ends with '/'.
  Blob blob;

  ARTEL_POSITIONS(path, blob)
};

/// An agent's part in the work that stands: time on one core of speed 1.
struct Share {
  std::string agent;
  Duration work{};

  ARTEL_POSITIONS(agent, work)
};

struct Ending {
  TaskState state = TaskState::failed;
  std::string reason;
  std::vector<ResultFile> manifest;  // Of a failed task, the results that were made all the same.
  Duration elapsed{};                // The board fills it in.
  std::vector<Share> shares;         // Of a task that is done and has a reward.
  std::optional<market::Sale> sale;  // The last. The board fills it in.

  ARTEL_FIELDS(state, reason, manifest, elapsed, shares, sale)
};

// ---- Between members, and between a member and the board. ----

/// Stands for the board wherever a message names a seat.
inline constexpr SeatId board_seat{};

/// Journal entries that the receiver is not known to have. Receiving it twice, or late, changes nothing.
struct Sync {
  TaskId task{};
  SeatId from{};
  SeatId to{};
  std::vector<Span> spans;
  std::vector<Parcel> parcels;
  std::vector<Cursor> cursors;  // All that the sender has. A large community's batches leave them out.
  bool more = false;            // Entries were left out for size.
  bool ping = false;            // Asks for a Sync back.
  bool rewind = false;          // The sender lacks entries that the receiver took it to have.
  /// In a large community, between seats that are no neighbours in its tree: `spans` has only the sender's own news and
  /// what it was told in this way, and `cursors` is of the receiver's journal.
  bool brief = false;
  std::optional<Cursor> urgent;  // News that is to be passed on along the tree at once.

  ARTEL_POSITIONS(task, from, to, spans, parcels, cursors, more, ping, rewind, brief, urgent)
};

/// "I have a free core: can you spare a subtask?"
struct Ask {
  TaskId task{};
  SeatId from{};
  SeatId to{};
  Duration free_in{};      // If the core is still at work.
  std::uint32_t read = 0;  // Entries of the receiver's journal.

  ARTEL_FIELDS(task, from, to, free_in, read)
};

/// "This seat does not answer me. Does it answer you?"
struct Suspect {
  TaskId task{};
  SeatId from{};
  SeatId to{};
  SeatId suspect{};

  ARTEL_FIELDS(task, from, to, suspect)
};

struct Testimony {
  TaskId task{};
  SeatId from{};
  SeatId to{};
  SeatId suspect{};
  bool heard = false;

  ARTEL_FIELDS(task, from, to, suspect, heard)
};

/// Proposes the ending. The board accepts it once it has these entries and every file of the manifest.
struct Conclude {
  TaskId task{};
  SeatId from{};
  Ending ending;
  std::vector<Cursor> cursors;
  std::vector<std::string> voters;  // The volunteers whom the sender takes to be in good standing.

  ARTEL_FIELDS(task, from, ending, cursors, voters)
};

/// The board lacks these files of a manifest.
struct Lacking {
  TaskId task{};
  SeatId to{};
  std::vector<Digest> digests;

  ARTEL_FIELDS(task, to, digests)
};

struct Ended {
  TaskId task{};

  ARTEL_FIELDS(task)
};

// ---- Between an agent and the board. ----

struct SeatReport {
  TaskId task{};
  SeatId seat{};
  std::uint32_t cores = 0;
  bool applying = false;  // Asks for this seat: `cores` is the most that it can bring.

  bool operator==(const SeatReport&) const = default;
  ARTEL_FIELDS(task, seat, cores, applying)
};

struct AgentInfo {
  std::string name;
  Address address;
  Resources resources;
  double speed = 1;
  Mode mode = Mode::init;
  std::uint32_t free_cores = 0;  // With those that it is applying with.
  Load load;
  std::optional<market::Stall> stall;
  std::vector<TaskId> tasks;  // Those in which it has a seat. The board fills it in.

  ARTEL_FIELDS(name, address, resources, speed, mode, free_cores, load, tasks, stall)
};

/// It points into the agent.
Candidate candidate_of(const AgentInfo& agent);

/// An agent with a seat reports at every beat, and an idle one at every so many.
inline constexpr std::uint32_t idle_beats_between_reports = 4;

/// An agent's heartbeat. Each says everything, so the board needs only the latest.
struct Presence {
  std::uint64_t instance = 0;  // Drawn at each start of the agent.
  std::uint64_t sequence = 0;
  AgentInfo agent;
  std::vector<SeatReport> seats;

  ARTEL_FIELDS(instance, sequence, agent, seats)
};

struct Notice {
  TaskId task{};
  Demand vacancy;
  Duration age{};
  std::optional<Duration> deadline;
  double reward_per_work = 0;
  std::uint32_t home = 0;
  bool founded = false;
  std::optional<std::uint64_t> turn;  // Of a task that was sold to the receiver's cluster.

  ARTEL_FIELDS(task, vacancy, age, deadline, reward_per_work, home, founded, turn)
};

using Appeal = std::tuple<double, Duration, Duration>;

/// The greater is taken first: a sold task in its turn; the best reward for the work, then the nearest deadline that
/// can still be met, then one that cannot, then the oldest. Every ten minutes of waiting double the reward, or what
/// stands in for none, so no task starves.
Appeal appeal_of(const Notice& notice);

/// The tasks that could use the receiver.
struct Notices {
  std::vector<Notice> notices;
  std::uint32_t agents = 0;  // How many are present.
  double share = 0;          // While the pool is busy, its cores over its running tasks.

  ARTEL_FIELDS(notices, agents, share)
};

/// Answers an application for a seat.
struct Admission {
  TaskId task{};
  SeatId seat{};
  bool admitted = false;
  bool founder = false;
  std::uint32_t cores = 0;
  Blob graph;
  Duration age{};
  std::string seal;
  std::optional<market::Commission> commission;
  bool dismissed = false;  // Comes unasked: the task has been sold to another cluster.

  ARTEL_FIELDS(task, seat, admitted, founder, cores, graph, age, seal, commission, dismissed)
};

// ---- Between a user and the board. Every request is safe to repeat. ----

struct Summary {
  TaskId task{};
  std::string name;
  Blob graph;
  std::uint32_t subtasks = 0;
  TaskState state = TaskState::waiting;
  Duration age{};
  Duration elapsed{};  // Stops at the ending.
  std::uint32_t home = 0;
  std::string user;
  std::optional<Amount> budget;
  std::optional<market::Bid> award;

  ARTEL_FIELDS(task, name, graph, subtasks, state, age, elapsed, home, user, budget, award)
};

/// Answered by Accepted once the posting, its graph and `files` are safe on the board's disk.
struct Post {
  Posting posting;
  std::vector<Blob> files;

  ARTEL_FIELDS(posting, files)
};

/// Answered by Accepted once the task has ended, in whichever way.
struct Cancel {
  TaskId task{};

  ARTEL_FIELDS(task)
};

struct Accepted {
  Summary summary;

  ARTEL_FIELDS(summary)
};

/// Can answer any request.
struct Refused {
  std::string reason;

  ARTEL_FIELDS(reason)
};

/// Answered by Listing: the tasks whose id starts with `prefix`, newest first.
struct List {
  std::string prefix;
  std::uint32_t limit = 0;

  ARTEL_FIELDS(prefix, limit)
};

struct Listing {
  std::vector<Summary> tasks;

  ARTEL_FIELDS(tasks)
};

/// Answered by Page. With `wait`, the answer is held until there is news, but for no longer than a heartbeat.
struct Read {
  TaskId task{};
  std::vector<Cursor> cursors;
  bool wait = false;

  ARTEL_FIELDS(task, cursors, wait)
};

struct Page {
  Summary summary;
  std::vector<Span> spans;
  bool more = false;             // Entries were left out for size: read again.
  std::optional<Ending> ending;  // On the last page of an ended task.
  std::optional<market::Sale> sale;

  ARTEL_FIELDS(summary, spans, more, ending, sale)
};

/// Answered by Directory. The answer is held until `at_least` agents are present, but for no longer than a heartbeat.
struct WhoIsThere {
  std::uint32_t at_least = 0;

  ARTEL_FIELDS(at_least)
};

struct VolunteerInfo {
  std::uint64_t instance = 0;
  AgentInfo agent;
  Reputation reputation;

  ARTEL_FIELDS(instance, agent, reputation)
};

struct Directory {
  std::vector<AgentInfo> agents;          // By name.
  std::vector<VolunteerInfo> volunteers;  // By name.
  std::vector<std::string> blacklist;     // Credentials, whether or not their holders are present.

  ARTEL_FIELDS(agents, volunteers, blacklist)
};

/// The board passes it on to the agents of this name, and answers with their instances. Repeated with those, it is
/// meant for them alone, and the answer, which names the ones still present, is held for up to a heartbeat.
struct Drain {
  std::string agent;
  std::vector<std::uint64_t> instances;

  ARTEL_FIELDS(agent, instances)
};

/// Answered by Accounts.
struct Audit {
  ARTEL_POSITIONS()
};

/// A user pays, and the others earn.
enum class Party : std::uint8_t { agent, user, provider, broker };
std::string_view to_string(Party party);

struct Account {
  std::string agent;
  std::uint64_t tasks = 0;
  double core_seconds = 0;
  Amount earned = 0;
  Amount paid = 0;
  Party party = Party::agent;

  ARTEL_FIELDS(agent, tasks, core_seconds, earned, paid, party)
};

struct Accounts {
  std::vector<Account> accounts;  // By name.
  std::uint64_t settled = 0;      // How many tasks they count.

  ARTEL_FIELDS(accounts, settled)
};

// ---- Between boards. Each pulls what it lacks from the others. ----

struct Earning {
  std::string agent;
  Duration work{};
  Amount amount = 0;
  Party party = Party::agent;

  auto operator<=>(const Earning&) const = default;
  ARTEL_POSITIONS(agent, work, amount, party)
};

/// How a done task's reward and budget were shared out. It outlives the task.
struct Settlement {
  TaskId task{};
  std::vector<Earning> earnings;

  ARTEL_FIELDS(task, earnings)
};

/// Answered by Inventory: the tasks that have changed since this revision of this instance, or else all.
struct Inquiry {
  std::uint64_t instance = 0;
  std::uint64_t since = 0;
  bool has_news = false;      // The sender has a new posting or ending: inquire in turn.
  std::uint64_t settled = 0;  // How many of that instance's settlements the sender has.

  ARTEL_FIELDS(instance, since, has_news, settled)
};

struct Mention {
  TaskId task{};
  std::uint64_t revision = 0;
  std::optional<Duration> ended_for;
  bool forgotten = false;

  ARTEL_POSITIONS(task, revision, ended_for, forgotten)
};

struct Inventory {
  std::uint64_t instance = 0;  // Drawn at each start of the board, whose revisions then begin anew.
  std::uint64_t since = 0;
  std::vector<Mention> mentions;  // By revision.
  bool more = false;
  std::uint64_t settled = 0;  // How many come before these.
  std::vector<Settlement> settlements;

  ARTEL_FIELDS(instance, since, mentions, more, settled, settlements)
};

/// Answered by Transcript, unless the board does not have the task.
struct Transcribe {
  TaskId task{};
  std::vector<Cursor> cursors;
  bool wants_post = false;  // In place of the page.

  ARTEL_FIELDS(task, cursors, wants_post)
};

struct Transcript {
  std::uint64_t instance = 0;
  std::uint64_t revision = 0;
  std::optional<Post> post;
  Page page;

  ARTEL_FIELDS(instance, revision, post, page)
};

/// Asks for the earlier runs of rules with these signatures. Answered by Precedents.
struct Research {
  std::vector<std::uint64_t> rules;
  std::optional<std::int64_t> from;  // The `next` of the page before.

  ARTEL_FIELDS(rules, from)
};

struct Precedents {
  std::vector<Precedent> precedents;  // Newest first.
  std::optional<std::int64_t> next;   // None on the last page.

  ARTEL_FIELDS(precedents, next)
};

/// A kind's position is its number on the wire: only ever append.
using Message = std::variant<Refused, Sync, Ask, Suspect, Testimony, Conclude, Lacking, Ended, Presence, Notices,
                             Admission, Post, Cancel, Accepted, List, Listing, Read, Page, WhoIsThere, Directory, Drain,
                             Inquiry, Inventory, Transcribe, Transcript, Research, Precedents, Deposit, Deposited,
                             ListLogs, LogList, ReadLogs, LogPage, Audit, Accounts, market::Trade, Referral, Blacklist,
                             Hearsay, Shift, Assignment, HandIn, Summons, Dismissal>;

}  // namespace artel

#pragma once

// Between a user and the board. Every request is safe to repeat.

#include <optional>
#include <string>
#include <vector>

#include "lib/journal/entry.hpp"
#include "lib/wire/agent_messages.hpp"
#include "lib/wire/parts.hpp"
#include "lib/wire/volunteer_messages.hpp"

namespace artel {

inline constexpr std::string_view set_aside_reason =
    "the board's record of it is damaged, so it is set aside; submit it again, or restore the board from a backup";
inline constexpr std::string_view damaged_journal_warning =
    "the board's journal of the task is damaged, so some events may be missing; its results are not affected";

/// What a sold task has cost.
struct Charge {
  Amount paid = 0;   // By its user...
  Amount price = 0;  // ...of which its provider got this, and its broker the rest.

  ARTEL_FIELDS(paid, price)
};

struct Summary {
  TaskId task{};
  std::string name;
  Blob graph;
  std::uint32_t subtasks = 0;
  TaskStatus state = TaskStatus::waiting;
  Duration age{};
  Duration elapsed{};  // Stops at the ending.
  std::uint32_t home = 0;
  std::string user;
  std::optional<Amount> budget;
  std::optional<market::Bid> award;
  bool set_aside = false;   // Its record is damaged. It counts as failed, and only its id, name and age are known.
  std::uint32_t cores = 0;  // That it holds now.
  std::optional<Charge> charge;

  ARTEL_FIELDS(task, name, graph, subtasks, state, age, elapsed, home, user, budget, award, set_aside, cores, charge)
};

/// Answered by Accepted once the posting, its graph and `files` are safe on the board's disk.
struct Post {
  Posting posting;
  Part<Blob> files;

  ARTEL_FIELDS(posting, files)
};

/// A board takes a batch only as the next after those that it has. Answered by Batches.
struct Add {
  TaskId task{};
  std::uint32_t known = 0;     // How many batches the user has.
  std::optional<Added> added;  // The next one. With none, it only asks for news.

  ARTEL_FIELDS(task, known, added)
};

struct Batches {
  bool accepted = false;     // The batch and its files are safe on the board's disk.
  std::uint32_t count = 0;   // How many the board has.
  Span news;                 // Otherwise, the first of those that the user lacks.
  SeatId next_owner{};       // A member for the next batch to name.
  bool lacks_files = false;  // The batch was not taken, and will be once its files are uploaded again.

  ARTEL_FIELDS(accepted, count, news, next_owner, lacks_files)
};

/// Answered by Accepted once the task has ended, in whichever way.
struct Cancel {
  TaskId task{};

  ARTEL_FIELDS(task)
};

/// Deletes tasks that have ended, and the files that only they hold. Answered by Accepted, with no summary.
struct Forget {
  std::vector<TaskId> tasks;

  ARTEL_FIELDS(tasks)
};

struct Accepted {
  Summary summary;
  std::optional<ListCursor> files;  // Only a part of a Post is accepted so far, and there is no summary: send the next.

  ARTEL_FIELDS(summary, files)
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
  ListCursor manifest;

  ARTEL_FIELDS(task, cursors, wait, manifest)
};

struct Page {
  Summary summary;
  std::vector<Span> spans;
  bool more = false;             // Entries were left out for size: read again.
  std::optional<Ending> ending;  // Of an ended task, once no entries are left. Without its manifest...
  Part<ResultFile> manifest;     // ...for the rest of which the reader must read again.
  std::optional<market::Sale> sale;
  bool journal_damaged = false;
  std::string write_problem;  // Why the board cannot record the task's sale or ending: "the board's disk is full".

  ARTEL_FIELDS(summary, spans, more, ending, manifest, sale, journal_damaged, write_problem)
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

/// A user asks that whichever agents have these files put them on the board. The board asks all agents, each names
/// those that it has, and the board tells one to upload each. It answers the user with those that are on their way.
struct Collect {
  std::vector<Blob> files;
  bool upload = false;
  bool has_failed = false;  // An agent's upload of them has.

  ARTEL_FIELDS(files, upload, has_failed)
};

/// More take several requests.
inline constexpr std::size_t collected_files_max = 4096;

/// Answered by QueueReport.
struct QueueQuery {
  TaskId task{};
  bool is_brief = false;  // It does not count the tasks that wait, which a script that posts thousands cannot afford.

  ARTEL_FIELDS(task, is_brief)
};

struct TaskAhead {
  TaskId task{};
  std::string name;
  std::string user;
  std::uint32_t cores = 0;  // That it holds on the agents that fit. Zero if it waits too.

  ARTEL_FIELDS(task, name, user, cores)
};

/// What stands between a task and the cores that it has work for. It is empty if nothing does.
struct QueueReport {
  std::vector<TaskAhead> ahead;  // The first few that hold cores, and the first few that wait.
  std::uint32_t running = 0;     // How many there are of each.
  std::uint32_t waiting = 0;
  std::uint32_t held = 0;             // The task's own cores.
  std::uint32_t due = 0;              // Those that others are to give it as their runs end.
  std::optional<Duration> starts_in;  // None unless estimates tell.

  ARTEL_FIELDS(ahead, running, waiting, held, due, starts_in)
};

/// Answered by Accounts.
struct Audit {
  ARTEL_POSITIONS()
};

struct Account {
  std::string name;
  std::uint64_t tasks = 0;
  double core_seconds = 0;
  Amount earned = 0;
  Amount paid = 0;
  Party party = Party::agent;

  ARTEL_FIELDS(name, tasks, core_seconds, earned, paid, party)
};

/// The cores that a user has held lately, as they count in sharing the pool.
struct RecentUse {
  std::string user;
  double cores = 0;

  ARTEL_FIELDS(user, cores)
};

struct Accounts {
  std::vector<Account> accounts;  // By name.
  std::uint64_t settled = 0;      // How many tasks they count.
  std::vector<RecentUse> recent;  // By name.

  ARTEL_FIELDS(accounts, settled, recent)
};

/// Asks for the earlier runs of rules with these signatures. Answered by CachedRuns.
struct CacheQuery {
  std::vector<std::uint64_t> rules;
  std::optional<std::int64_t> from;  // The `next` of the page before.

  ARTEL_FIELDS(rules, from)
};

struct CachedRuns {
  std::vector<CachedRun> cached_runs;  // Newest first.
  std::optional<std::int64_t> next;    // None on the last page.

  ARTEL_FIELDS(cached_runs, next)
};

}  // namespace artel

#pragma once

// Between boards. Each pulls what it lacks from the others.

#include <optional>
#include <vector>

#include "lib/wire/user_messages.hpp"

namespace artel {

/// Answered by ChangeList: the tasks that have changed since this revision of this instance, or else all.
struct PullChanges {
  std::uint64_t instance = 0;
  std::uint64_t since = 0;
  bool has_news = false;      // The sender has a new posting or ending: pull in turn.
  std::uint64_t settled = 0;  // How many of that instance's settlements the sender has.

  ARTEL_FIELDS(instance, since, has_news, settled)
};

struct TaskChange {
  TaskId task{};
  std::uint64_t revision = 0;
  std::optional<Duration> ended_for;
  bool forgotten = false;

  ARTEL_POSITIONS(task, revision, ended_for, forgotten)
};

struct ChangeList {
  std::uint64_t instance = 0;  // Drawn at each start of the board, whose revisions then begin anew.
  std::uint64_t since = 0;
  std::vector<TaskChange> mentions;  // By revision.
  bool more = false;
  std::uint64_t settled = 0;  // How many come before these.
  std::vector<Settlement> settlements;

  ARTEL_FIELDS(instance, since, mentions, more, settled, settlements)
};

/// Answered by TaskCopy, unless the board does not have the task.
struct PullTask {
  TaskId task{};
  std::vector<Cursor> cursors;
  bool wants_post = false;  // In place of the page.
  ListCursor list;          // In the post's files, or else in the manifest.

  ARTEL_FIELDS(task, cursors, wants_post, list)
};

struct TaskCopy {
  std::uint64_t instance = 0;
  std::uint64_t revision = 0;
  std::optional<Post> post;
  Page page;

  ARTEL_FIELDS(instance, revision, post, page)
};

}  // namespace artel

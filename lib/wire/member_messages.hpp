#pragma once

// Between members, and between a member and the board.

#include <optional>
#include <string>
#include <vector>

#include "lib/journal/entry.hpp"
#include "lib/wire/parts.hpp"

namespace artel {

/// Stands for the board wherever a message names a seat.
inline constexpr SeatId board_seat{};

/// Journal entries that the receiver is not known to have. Receiving it twice, or late, changes nothing.
struct Sync {
  TaskId task{};
  SeatId from{};
  SeatId to{};
  std::vector<Span> spans;
  std::vector<InlineFile> inline_files;
  std::vector<Cursor> cursors;  // All that the sender has. A large community's batches leave them out.
  bool more = false;            // Entries were left out for size.
  bool ping = false;            // Asks for a Sync back.
  bool rewind = false;          // The sender lacks entries that the receiver took it to have.
  /// In a large community, between seats that are no neighbours in its tree: `spans` has only the sender's own news and
  /// what it was told in this way, and `cursors` is of the receiver's journal.
  bool direct = false;
  std::optional<Cursor> urgent;  // News that is to be passed on along the tree at once.
  bool is_unasked = false;       // A board passes a batch on, with no cursors, to all of a few members.

  ARTEL_POSITIONS(task, from, to, spans, inline_files, cursors, more, ping, rewind, direct, urgent, is_unasked)
};

/// "I have a free core: can you spare a subtask?"
struct Ask {
  TaskId task{};
  SeatId from{};
  SeatId to{};
  Duration free_in{};             // If the core is still at work.
  std::uint32_t read = 0;         // Entries of the receiver's journal.
  std::optional<Resources> room;  // If its own subtasks wait for more than a core: what it has left.

  ARTEL_FIELDS(task, from, to, free_in, read, room)
};

/// Tells a member how fast a file comes from it, which it cannot tell from its peer's being slow.
struct FetchRate {
  TaskId task{};
  SeatId from{};
  SeatId to{};
  double bytes_per_second = 0;
  bool is_costly = false;

  ARTEL_FIELDS(task, from, to, bytes_per_second, is_costly)
};

/// Answers a FetchRate: "Another fetches fast from me, so the slow link is yours."
struct RateDisputed {
  TaskId task{};
  SeatId from{};
  SeatId to{};

  ARTEL_FIELDS(task, from, to)
};

/// Asks a holder to say that it lacks these files. They are then made again, which is quicker than to fetch them.
struct Withhold {
  TaskId task{};
  SeatId to{};
  std::vector<Digest> digests;

  ARTEL_FIELDS(task, to, digests)
};

/// Asks a holder to put these files on the board.
struct Park {
  TaskId task{};
  SeatId to{};
  std::vector<Blob> files;

  ARTEL_FIELDS(task, to, files)
};

/// "This seat does not answer me. Does it answer you?"
struct Suspect {
  TaskId task{};
  SeatId from{};
  SeatId to{};
  SeatId suspect{};

  ARTEL_FIELDS(task, from, to, suspect)
};

struct SuspectAnswer {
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
  Ending ending;  // Without its manifest.
  std::vector<Cursor> cursors;
  std::vector<std::string> voters;  // The volunteers whom the sender takes to be in good standing.
  Part<ResultFile> manifest;

  ARTEL_FIELDS(task, from, ending, cursors, voters, manifest)
};

/// What the board needs from a member before the task can end.
struct Lacking {
  TaskId task{};
  SeatId to{};
  std::vector<Digest> digests;         // Files, or as many of them as fit one part.
  std::optional<ListCursor> manifest;  // The rest of the manifest.
  std::optional<ListCursor> posting;   // A Repost, with the shipped files from here on.

  ARTEL_FIELDS(task, to, digests, manifest, posting)
};

/// Gives a task back to a board that has lost it, and has asked for it.
struct Repost {
  SeatId from{};
  Posting posting;
  Part<Blob> files;
  Duration age{};

  ARTEL_FIELDS(from, posting, files, age)
};

struct Ended {
  TaskId task{};

  ARTEL_FIELDS(task)
};

}  // namespace artel

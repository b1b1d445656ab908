#pragma once

#include <optional>

#include "lib/base/time.hpp"

namespace artel {

/// More are a crowd: too many for each to tell every other everything.
inline constexpr std::size_t few_members_max = 9;

/// All that a crowd does otherwise than a few members do. The defaults are for a few. A crowd's ways cost fewer
/// messages and connections, and leave every view older.
struct Protocol {
  /// Members first gather at the board, and tell everything only to their neighbours in the tree. They watch those, in
  /// rounds that grow longer under load.
  bool keeps_to_the_tree = false;
  /// How many others a member pings besides. More finds several deaths at once sooner, for more traffic.
  std::size_t ring_watchers = 3;
  /// More spares the board, and notices its death later.
  std::uint64_t beats_per_check_in = 1;
  /// How long a member stays once it has no cores. That costs its agent little, and a departure may give many members
  /// new neighbours to dial.
  std::uint64_t beats_lingered = 0;
  /// How long the first plan and a later one wait for more newcomers, for each member. The first can afford to wait: it
  /// goes at once when all have come.
  Duration first_gathering = 1500us;
  Duration later_gathering = 500us;
  /// An idle member waits one interval for each so many members before it asks for work again; or else just one.
  std::optional<int> members_per_ask_interval;
  /// Word of a start comes late. A plan takes each member to have begun what it could, and one that has work coming
  /// asks nobody for a single waiting subtask.
  bool presumes_starts = false;
  /// An owner hears at once even of subtasks that cannot start yet.
  bool pushes_every_grant = true;
  /// A small copy is written down even while other members have the file.
  bool announces_every_copy = true;
};

inline const Protocol& protocol_for(std::size_t members) {
  static constexpr Protocol few;
  static constexpr Protocol crowd{.keeps_to_the_tree = true,
                                  .ring_watchers = 0,
                                  .beats_per_check_in = 3,
                                  .beats_lingered = 20,
                                  .first_gathering = 5ms,
                                  .later_gathering = 5ms,
                                  .members_per_ask_interval = 4,
                                  .presumes_starts = true,
                                  .pushes_every_grant = false,
                                  .announces_every_copy = false};
  return members > few_members_max ? crowd : few;
}

}  // namespace artel

#pragma once

// A volunteer hears from the boards only where the verifiers are. Its work comes from one of those, over a connection
// that the volunteer opens. Whatever is lost is said again at the next heartbeat.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/journal/entry.hpp"
#include "lib/trust/reputations.hpp"
#include "lib/wire/command.hpp"

namespace artel {

// What boards and verifiers take from a volunteer. docs/operating/volunteers.md states these numbers.
inline constexpr std::size_t volunteer_message_bytes_max = std::size_t{1} << 20U;
inline constexpr std::size_t agents_per_volunteer_max = 64;
inline constexpr std::uint32_t volunteer_cores_max = 256;
inline constexpr std::size_t volunteer_tags_max = 64;

inline constexpr std::string_view volunteer_refusal = "a volunteer's credential cannot do this";

/// One agent of a volunteer: the name in its credential, and its instance.
using VolunteerKey = std::pair<std::string, std::uint64_t>;

/// Whether the volunteer has as many agents here as it may.
template <class Value>
bool is_at_agent_limit(const std::map<VolunteerKey, Value>& agents, const std::string& volunteer) {
  return std::cmp_greater_equal(
      std::distance(agents.lower_bound({volunteer, 0}), agents.upper_bound({volunteer, ~std::uint64_t{0}})),
      agents_per_volunteer_max);
}

/// What a volunteer says that it has, cut down to the limits.
Resources within_volunteer_limits(Resources claimed);
double within_volunteer_limits(double claimed_speed);

/// A board's answer to a volunteer's Presence.
struct Referral {
  std::vector<Address> verifiers;
  bool blacklisted = false;
  ARTEL_FIELDS(verifiers, blacklisted)
};

/// A board's answer to a Conclude that names these among its voters.
struct Blacklist {
  std::vector<std::string> volunteers;
  ARTEL_FIELDS(volunteers)
};

/// A volunteer's heartbeat to its verifier. Answered by TicketsClosed.
struct VolunteerHeartbeat {
  std::uint64_t instance = 0;  // Drawn at each start of the agent.
  Resources resources;         // With no cores, it is leaving.
  double speed = 1;
  std::vector<std::uint64_t> tickets;  // All that it has in hand.
  ARTEL_FIELDS(instance, resources, speed, tickets)
};

/// Lets the volunteer fetch the command's inputs. Answered by ResultReport.
struct Assignment {
  std::uint64_t ticket = 0;
  TaskId task{};
  SubtaskKey subtask{};
  Resources needs;
  Command command;
  ARTEL_FIELDS(ticket, task, subtask, needs, command)
};

/// Answered by UploadRequest or TicketsClosed.
struct ResultReport {
  std::uint64_t ticket = 0;
  std::vector<Blob> outputs;
  std::vector<Piece> pieces;
  std::optional<Failure> failure;
  ARTEL_FIELDS(ticket, outputs, pieces, failure)
};

/// Lets the volunteer upload these files of its answer, which counts only once they are there.
struct UploadRequest {
  std::uint64_t ticket = 0;
  std::vector<Blob> files;
  ARTEL_FIELDS(ticket, files)
};

/// These are over, whether or not they were handed in.
struct TicketsClosed {
  std::vector<std::uint64_t> tickets;
  ARTEL_FIELDS(tickets)
};

}  // namespace artel

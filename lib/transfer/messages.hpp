#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "lib/base/blob.hpp"
#include "lib/wire/transfer.hpp"

// What is said on the bulk channel. The side that dialled opens a transfer with a Get or an Offer; from then on, one
// side sends Chunks and the other Credits, until either gives a Verdict.
namespace artel::bulk {

inline constexpr std::uint8_t version = 1;
/// No chunk is larger. A file of just one chunk is sent without waiting for credit.
inline constexpr std::uint64_t chunk_bytes = std::uint64_t{256} * 1024;

/// "My disk is at work: do not give up on me." It is about the whole connection.
struct Pulse {
  ARTEL_POSITIONS()
};

struct Get {
  Blob blob;
  std::uint64_t offset = 0;  // The asker has all before it.
  std::uint64_t place =
      0;  // The asker's in the relay chain. One with an earlier place sends the file even as it gets it.

  ARTEL_FIELDS(blob, offset, place)
};

struct Offer {
  Blob blob;

  ARTEL_FIELDS(blob)
};

struct Chunk {
  std::uint64_t offset = 0;
  std::string bytes;
  std::uint64_t size = bytes.size();  // A simulated file has a size, and next to no bytes.

  ARTEL_POSITIONS(offset, bytes)
};

struct Credit {
  std::uint64_t written =
      0;                    // If that is more than was sent, the receiver had the rest, and the sender passes it over.
  std::uint64_t limit = 0;  // The offset up to which the sender may go.

  ARTEL_POSITIONS(written, limit)
};

/// The bytes do not match the digest. The sender checks its copy, then gives the Verdict.
struct Mismatch {
  ARTEL_POSITIONS()
};

struct Verdict {
  TransferOutcome outcome = TransferOutcome::interrupted;
  std::string problem;

  ARTEL_FIELDS(outcome, problem)
};

/// A kind's position is its number on the wire: only ever append.
using Message = std::variant<Pulse, Get, Offer, Chunk, Credit, Mismatch, Verdict>;

struct Envelope {
  std::uint64_t transfer = 0;  // Numbered by the side that dialled.
  Message message;

  ARTEL_POSITIONS(transfer, message)
};

std::string encode(const Envelope& envelope);
/// Throws InputError.
Envelope decode(std::string_view bytes);

}  // namespace artel::bulk

#pragma once

#include <cstdint>

namespace artel {

enum class TransferId : std::uint64_t {};

/// The numbers cross the wire: only ever append.
enum class TransferOutcome : std::uint8_t {
  done,
  interrupted,  // The other side is silent or gone, the bytes did not match the digest, or we stopped it.
  missing,      // The source lacks the file, or found its copy damaged.
  disk_full,    // At the destination.
};

}  // namespace artel

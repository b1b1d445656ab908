#pragma once

#include <cstdint>

namespace artel {

enum class TransferId : std::uint64_t {};

struct FetchTerms {
  /// Our place among those who fetch this file, or zero. With one, a source that has an earlier place sends the file
  /// even as it gets it, and so do we to later ones. What arrived before an interruption is not fetched again.
  std::uint64_t place = 0;
  /// A command is about to read it, so that command's copy is written as it arrives.
  bool with_spare = false;
};

/// The numbers cross the wire: only ever append.
enum class TransferOutcome : std::uint8_t {
  done,
  interrupted,  // The other side is silent or gone, the bytes did not match the digest, or we stopped it.
  missing,      // The source lacks the file, or found its copy damaged.
  disk_full,    // At the destination.
};

}  // namespace artel

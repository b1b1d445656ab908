#pragma once

// Between `artel backup` and a board's host.

#include <cstdint>
#include <optional>

#include "lib/base/blob.hpp"

namespace artel {

/// Answered at once by BackupState. The first with a number has the board copy its databases.
struct BackupRequest {
  std::uint64_t number = 0;
  bool is_over = false;  // The copy may be deleted.

  ARTEL_FIELDS(number, is_over)
};

struct BackupState {
  std::optional<Blob> copy;  // A directory in the board's store. None while it is being made.

  ARTEL_FIELDS(copy)
};

}  // namespace artel

#pragma once

#include <map>
#include <vector>

#include "lib/base/blob.hpp"
#include "lib/base/ids.hpp"
#include "lib/base/time.hpp"

namespace artel {

/// An output that the node has, that a later task could reuse, and that would take longer to make again than to send.
struct CostlyFile {
  Blob blob;
  TaskId task{};
  std::uint32_t home = 0;  // Its task's board.
  Duration time_to_make{};

  double seconds_per_byte() const { return to_seconds(time_to_make) / static_cast<double>(blob.size + 1); }
};

using CostlyFiles = std::map<Digest, CostlyFile>;

/// The `most` that save the most time for their size, the best first.
std::vector<CostlyFile> costliest_of(const CostlyFiles& files, std::size_t most);

}  // namespace artel

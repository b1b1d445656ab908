#include "agent/node/costly_files.hpp"

#include <algorithm>

namespace artel {

std::vector<CostlyFile> costliest_of(const CostlyFiles& files, std::size_t most) {
  std::vector<CostlyFile> ranked;
  ranked.reserve(files.size());
  for (const auto& [digest, file] : files) ranked.push_back(file);
  std::ranges::stable_sort(ranked, std::greater{}, &CostlyFile::seconds_per_byte);
  ranked.resize(std::min(ranked.size(), most));
  return ranked;
}

}  // namespace artel

#pragma once

#include <algorithm>
#include <vector>

namespace artel {

/// Sorts the items, and keeps each once.
template <class T>
void sort_unique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace artel

#pragma once

#include "lib/journal/entry.hpp"

namespace artel {

/// What later tasks need of a receipt that has a filing.
inline Precedent precedent_of(const Receipt& receipt) {
  return {receipt.filing->subtask, receipt.read, receipt.wrote, receipt.pieces, receipt.duration};
}

template <class IsParked>
void note_parked(Precedent& precedent, IsParked is_parked) {
  for (const Blob& output : precedent.wrote) {
    if (is_parked(output.digest)) precedent.parked.push_back(output.digest);
  }
}

}  // namespace artel

#pragma once

#include <string>
#include <vector>

#include "lib/base/fields.hpp"

namespace artel {

struct Ballot {
  std::string volunteer;  // The name in its credential.
  double credibility = 0;
  bool agreed = true;
  ARTEL_POSITIONS(volunteer, credibility, agreed)
};

/// Why a verifier took an answer.
struct Vote {
  std::vector<Ballot> ballots;
  double credibility = 0;
  bool trusted = false;  // The verifier's own run gave it, so it rests on no volunteer.
  ARTEL_FIELDS(ballots, credibility, trusted)
};

}  // namespace artel

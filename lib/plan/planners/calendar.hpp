#pragma once

#include <cstdint>
#include <vector>

namespace artel::planning {

/// When one worker's cores are idle. Jobs may be booked in any order, into the gaps that others left.
class Calendar {
 public:
  void add_core(double from, double until);

  /// The first time from `ready` on at which so many cores stay idle for so long, or else `never`.
  double first_opening(double ready, double length, std::uint32_t cores) const;
  /// At an opening.
  void book(double start, double length, std::uint32_t cores);

 private:
  struct Gap {
    double from = 0;
    double until = 0;
  };
  struct Core {
    std::vector<Gap> gaps;      // Rising.
    std::vector<double> seams;  // Where two jobs meet, rising. Only a job of no length fits there.

    double first_opening(double ready, double length) const;
    void book(double start, double length);
  };

  std::vector<Core> cores_;
};

}  // namespace artel::planning

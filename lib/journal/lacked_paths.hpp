#pragma once

#include <map>
#include <string_view>
#include <unordered_set>

#include "lib/journal/entry.hpp"

namespace artel {

inline std::uint64_t key_of_path(std::string_view path) { return hash_in(0, path); }

/// The absolute inputs that each member has said that it lacks. One that has said nothing is taken to have them, so a
/// shared file system costs no entry.
class LackedPaths {
 public:
  void apply(SeatId author, const PathsLacked& entry) {
    std::unordered_set<std::uint64_t>& paths = by_seat_[author];
    for (const std::uint64_t path : entry.paths) entry.lacked ? void(paths.insert(path)) : void(paths.erase(path));
    if (paths.empty()) by_seat_.erase(author);
    revisions_[author] = ++revision_;
  }

  bool lacks(SeatId seat, std::string_view path) const {
    const auto paths = by_seat_.find(seat);
    return paths != by_seat_.end() && paths->second.contains(key_of_path(path));
  }
  /// The first of the subtask's that it lacks, or null.
  const std::string* lacked_by(SeatId seat, const Subtask& subtask) const {
    for (const std::string& path : subtask.absolute_paths()) {
      if (lacks(seat, path)) return &path;
    }
    return nullptr;
  }
  bool lacks_any(SeatId seat) const { return by_seat_.contains(seat); }
  bool empty() const { return by_seat_.empty(); }

  std::uint64_t revision() const { return revision_; }
  bool has_changed_since(SeatId seat, std::uint64_t revision) const {
    const auto latest = revisions_.find(seat);
    return latest != revisions_.end() && latest->second > revision;
  }

 private:
  std::map<SeatId, std::unordered_set<std::uint64_t>> by_seat_;
  std::map<SeatId, std::uint64_t> revisions_;
  std::uint64_t revision_ = 0;
};

}  // namespace artel

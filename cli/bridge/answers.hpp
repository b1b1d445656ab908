#pragma once

#include <filesystem>
#include <unordered_map>

#include "cli/bridge/side_line.hpp"
#include "lib/io/worker.hpp"
#include "lib/journal/view.hpp"

namespace artel::cli {

/// The number by which a program knows its request.
using RequestId = std::uint64_t;

/// Answers each of a bridge's requests with one line on stdout, as soon as the task's view allows.
class Answers {
 public:
  Answers(Loop& loop, const Pool& pool, const View& view) : view_(view), downloads_(pool), worker_(loop) {}
  Answers(const Answers&) = delete;
  Answers& operator=(const Answers&) = delete;
  ~Answers() { downloads_.stop(); }

  void await_ending(RequestId request, SubtaskId subtask) { subtasks_[subtask] = request; }
  void await_file(RequestId request, FileId file, std::filesystem::path place);
  static void refuse(RequestId request, const std::string& reason);

  /// Call it after each change of the view.
  void advance(std::vector<SubtaskId> changed);

  bool is_downloading() const { return downloads_going_ > 0; }
  /// Of the subtasks that are awaited.
  std::vector<RuleNeeds> needs() const;

 private:
  struct Fetch {
    RequestId request = 0;
    FileId file{};
    std::filesystem::path place;
  };

  std::string ending_of(SubtaskId subtask, RequestId request);
  SubtaskId cause_of_doom(SubtaskId subtask);
  void fetch_what_is_parked();
  void download(std::vector<Fetch> fetches);

  const View& view_;
  std::unordered_map<SubtaskId, RequestId> subtasks_;
  std::unordered_map<SubtaskId, SubtaskId> causes_;
  std::vector<Fetch> fetches_;
  std::size_t downloads_going_ = 0;
  SideLine downloads_;
  Worker worker_;  // Its jobs end before all that is above.
};

}  // namespace artel::cli

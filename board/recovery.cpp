#include "board/recovery.hpp"

namespace artel {

void Recovery::on_beat() {
  partial_posts_.on_beat();
  std::map<TaskId, std::uint64_t> unknown;
  for (const auto& [task, seats] : directory_.seats()) {
    if (tasks_.find(task) == nullptr) unknown[task] = unknown_since_.try_emplace(task, context_.beat).first->second;
  }
  unknown_since_ = std::move(unknown);
}

bool Recovery::is_lost(TaskId task) const {
  const auto unknown = unknown_since_.find(task);
  if (unknown == unknown_since_.end() || tasks_.contains(task) || tasks_.is_forgotten(task)) return false;
  // A sibling's copy is worth waiting for: it has the shipped files, which the members may not.
  return siblings_.empty() ||
         (context_.beat > unknown->second + context_.config.timing.patience && siblings_.all_lack(task));
}

void Recovery::ask_for_posting(const Address& member, TaskId task, SeatId seat) {
  context_.send(member, Lacking{.task = task, .to = seat, .posting = partial_posts_.cursor(task, member)});
}

void Recovery::on_repost(Received& received, const Repost& repost) {
  const TaskId task = repost.posting.task;
  if (!is_lost(task)) return;
  auto shipped = partial_posts_.add(task, received.from, repost.files);
  if (!shipped) return ask_for_posting(received.from, task, repost.from);

  // Members fetch the shipped files that we lack from each other. The graph they can get only here.
  std::set<Digest> excused;
  for (const Blob& file : *shipped) excused.insert(file.digest);
  TaskState& state = tasks_.add(repost.posting, repost.age, std::move(*shipped));
  state.is_reposted = true;
  tasks_.commit(state, excused);
  state.deferred.push_back(std::move(received));
}

}  // namespace artel

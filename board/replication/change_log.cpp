#include "board/replication/change_log.hpp"

namespace artel {

void ChangeLog::touch(TaskId task) {
  tasks_.erase(std::exchange(revisions_[task], ++revision_));
  tasks_[revision_] = task;
}

void ChangeLog::forget(TaskId task) {
  if (!forgotten_.insert(task).second) return;
  touch(task);
  forgotten_in_order_.push_back(task);
  if (forgotten_in_order_.size() <= forgotten_named_max) return;
  const TaskId oldest = forgotten_in_order_.front();
  forgotten_in_order_.pop_front();
  forgotten_.erase(oldest);
  remove(oldest);
}

}  // namespace artel

#pragma once

#include <deque>
#include <unordered_set>

#include "lib/base/ids.hpp"

namespace artel {

/// First in, first out, with each file in it once.
class FileQueue {
 public:
  bool empty() const { return order_.empty(); }

  void push(FileId file) {
    if (members_.insert(file).second) order_.push_back(file);
  }

  FileId pop() {
    const FileId file = order_.front();
    order_.pop_front();
    members_.erase(file);
    return file;
  }

  void take_all_from(FileQueue& other) {
    while (!other.empty()) push(other.pop());
  }

 private:
  std::deque<FileId> order_;
  std::unordered_set<FileId> members_;
};

}  // namespace artel

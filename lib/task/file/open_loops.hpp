#pragma once

#include <optional>
#include <unordered_map>

#include "lib/task/file/unordered_task.hpp"

namespace artel::task_file {

enum class LoopId : std::uint32_t {};

/// What a pattern needs before its values are known: directories to be made, and placeholders to give way.
struct Awaited {
  Links links;
  /// It is one directory, or one loop's placeholders, and its values are no other's. Otherwise the pattern is matched
  /// against the whole task again.
  bool stands_alone = false;
};

/// Values for some loop variables.
struct Row {
  std::vector<std::string> values;
  std::shared_ptr<const Origin> origin;    // Null if they owe nothing to what subtasks make.
  std::shared_ptr<const Awaited> awaited;  // Of one axis, if its values are unknown.

  bool is_open() const { return origin && origin->is_open; }
};

/// The rest of a `foreach`, from the first axis whose values are unknown.
struct OpenLoop {
  RuleId rule{};
  std::size_t axis = 0;
  Row start;  // The values of the axes before that one, and what it awaits.
  Round round{};
  std::vector<SubtaskId> placeholders;
};

/// Tells which open loops have all that they await.
class OpenLoops {
 public:
  LoopId add(OpenLoop loop, const UnorderedTask& unordered);
  void add_placeholder(LoopId loop, SubtaskId placeholder);
  LoopId loop_of(SubtaskId placeholder) const { return loop_of_.at(placeholder); }

  // Each returns the loops that it has made ready.
  std::vector<LoopId> on_listed(FileId directory) { return release(by_directory_, directory); }
  std::vector<LoopId> on_expanded(LoopId loop) { return release(by_loop_, loop); }

  OpenLoop take(LoopId loop);

 private:
  template <class Source>
  using Waiters = std::unordered_map<Source, std::vector<LoopId>>;

  template <class Source>
  std::vector<LoopId> release(Waiters<Source>& waiters, Source source) {
    auto loops = waiters.extract(source);
    if (!loops) return {};
    std::erase_if(loops.mapped(), [this](LoopId loop) { return --unmet_[loop] > 0; });
    return std::move(loops.mapped());
  }

  std::unordered_map<LoopId, OpenLoop> loops_;
  Table<LoopId, std::uint32_t> unmet_;
  std::unordered_map<SubtaskId, LoopId> loop_of_;
  Waiters<FileId> by_directory_;
  Waiters<LoopId> by_loop_;
};

}  // namespace artel::task_file

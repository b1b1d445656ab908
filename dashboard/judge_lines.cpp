#include "dashboard/judge_lines.hpp"

#include <algorithm>

namespace artel::cli {

JudgeLines::JudgeLines(Connection& connection, TaskId task, const View& view)
    : view_(view),
      reader_(
          connection, task, view,
          [this](SubtaskId id) {
            const Subtask& subtask = view_.graph()[id];
            return subtask.round != Round{} && judges_[loop_of(subtask.round)].contains(subtask.rule);
          },
          bytes_max, std::bind_front(&JudgeLines::take_in, this)) {}

bool JudgeLines::read(TimePoint until) {
  if (view_.task().loops.empty()) return true;
  find_judges();
  return reader_.read_while([until] { return Loop::now() < until; }, true);
}

void JudgeLines::find_judges() {
  const Task& task = view_.task();
  for (const auto& [round, stop] : view_.loops().growing().stops()) {
    if (const auto& judge = task.files[stop.file].maker) judges_[loop_of(round)].insert(task.subtasks[*judge].rule);
  }
  // A loop that was settled before we first looked has no stops left, but only a judge must have an optional output.
  for (std::size_t loop = 0; loop < view_.loops().growing().loops().last_rounds.size(); ++loop) {
    if (!judges_[loop].empty()) continue;
    for (const File& file : task.files) {
      if (!file.is_optional || !file.maker) continue;
      const Subtask& maker = task.subtasks[*file.maker];
      if (maker.round != Round{} && loop_of(maker.round) == loop) judges_[loop].insert(maker.rule);
    }
  }
}

void JudgeLines::take_in(const LogChunk& chunk) {
  const std::optional<SubtaskId> judge = view_.graph().find(chunk.log.subtask);
  if (chunk.bytes.empty() || !judge) return;
  const auto [place, is_new] = by_round_.try_emplace(view_.graph()[*judge].round);
  Lines& lines = place->second;
  if (is_new || lines.log != chunk.log) {
    const auto rank = [](const LogName& log) { return std::pair(log.claim, log.output_stream == OutputStream::out); };
    if (!is_new && rank(chunk.log) < rank(lines.log)) return;
    lines = {chunk.subtask, chunk.log};
  }
  if (chunk.cut > 0) lines.text = {lines.text.end() + chunk.cut};
  lines.text.bytes += chunk.bytes;
  lines.text.keep_last(bytes_max);
  if (by_round_.size() > rounds_max) by_round_.erase(by_round_.begin());
}

}  // namespace artel::cli

#include "lib/client/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/task/file/mistake.hpp"

namespace artel {

Selection::Selection(const View& view, const std::optional<std::string>& name) : view_(view) {
  if (name) {
    const std::string rule_name = name->substr(0, name->find('['));
    for (const RuleId rule : view.task().rules.ids()) {
      if (view.task().rules[rule].name == rule_name) rule_ = rule;
    }
    if (rule_name != *name) subtask_ = name;
    if (!rule_ || (subtask_ && subtasks().empty() && !may_grow())) refuse(*name);
  }
  is_single_ = subtask_ ? subtasks().size() <= 1 : subtasks().size() == 1 && !may_grow();
}

bool Selection::contains(SubtaskId subtask) const {
  return view_.graph().is_command(subtask) && is_of_rule(subtask) &&
         (!subtask_ || is_named(view_.task(), subtask, *subtask_));
}

std::vector<SubtaskId> Selection::subtasks() const {
  std::vector<SubtaskId> subtasks;
  for (const SubtaskId subtask : view_.task().subtasks.ids()) {
    const bool is_settled = is_before(view_.loops().stamp_of(subtask), view_.loops().settled().round);
    if (view_.graph()[subtask].is_retired && is_settled && contains(subtask)) subtasks.push_back(subtask);
  }
  for (const SubtaskId subtask : view_.graph().subtasks()) {
    if (contains(subtask)) subtasks.push_back(subtask);
  }
  return subtasks;
}

bool Selection::is_finished() {
  const auto is_awaited = [this](SubtaskId subtask) {
    return view_.lineage().is_needed(subtask) && !view_.lineage().is_doomed(subtask);
  };
  while (!unfinished_.empty() && !is_awaited(unfinished_.back())) unfinished_.pop_back();
  if (!unfinished_.empty()) return false;
  const std::vector<SubtaskId> all = subtasks();
  std::ranges::copy_if(all, std::back_inserter(unfinished_), is_awaited);
  return unfinished_.empty() && ((subtask_ && !all.empty()) || !may_grow());
}

bool Selection::awaits_a_loop() const {
  const UntilLoop* open = view_.loops().open();
  if (open == nullptr || !rule_) return open != nullptr;
  const Rule& rule = view_.task().rules[*rule_];
  return rule.stage + (rule.is_in_loop ? 1 : 0) > open - view_.task().loops.data();
}

bool Selection::may_grow() const {
  if (awaits_a_loop()) return true;
  for (const SubtaskId subtask : view_.graph().subtasks()) {
    if (view_.graph()[subtask].kind == SubtaskKind::placeholder && is_of_rule(subtask)) return true;
  }
  return false;
}

void Selection::refuse(const std::string& name) const {
  task_file::Suggestion suggestion(name);
  for (const Rule& rule : view_.task().rules) suggestion.consider(rule.name);
  std::string example;
  for (const SubtaskId subtask : view_.graph().subtasks()) {
    if (!view_.graph().is_command(subtask) || !is_of_rule(subtask)) continue;
    const std::string candidate = name_of(view_.task(), subtask);
    suggestion.consider(candidate);
    if (example.empty()) example = candidate;
  }
  const std::string advice =
      example.empty() ? "see `artel events`" : fmt::format("name one such as {}", task_file::quote(example));
  throw InputError(fmt::format("the task has no subtask {}; {}", task_file::quote(name), suggestion.or_else(advice)));
}

}  // namespace artel

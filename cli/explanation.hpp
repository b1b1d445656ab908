#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/earlier_tasks.hpp"
#include "lib/client/follower.hpp"

namespace artel::cli {

enum class Question : std::uint8_t { state, waits, ran_again, not_reused, vote, lacked, failed };

/// `state`, `waits`, `ran-again`, `not-reused`, `vote`, `lacked` or `failed`.
std::string_view label_of(Question question);

struct Finding {
  std::string subtask;
  Question question = Question::state;
  std::string answer;
  std::size_t alike = 0;  // How many more of its rule's subtasks raise the same question.
};

/// The pool's agents that could run a rule's subtasks, the best-fitting first.
struct Ranking {
  std::string rule;
  std::vector<std::pair<std::string, Fit>> agents;
};

/// Says why subtasks wait, failed, ran again or were not reused.
class Explainer {
 public:
  /// Reads all that the board has of the task.
  Explainer(Follower& follower, std::vector<AgentInfo> agents, EarlierTasks& earlier);
  /// For a caller that follows the task itself, and hands over its news. It does not say why a run was not reused.
  explicit Explainer(const View& view) : view_(view) {}

  void take_in(const TaskEvent& event);
  void set_pool(std::vector<AgentInfo> agents, bool has_task_ended);

  /// For each rule, the first subtask that raises each question.
  std::vector<Finding> of_task() const;
  /// All about one subtask, or as `of_task` for one rule. Throws InputError if the task has no such name.
  std::vector<Finding> of(const std::string& wanted) const;
  std::vector<Finding> of(SubtaskId subtask) const;
  /// Why the first subtask that is ready does not run, if there is one.
  std::optional<Finding> of_first_ready() const;
  /// For the rule of this name or of this subtask; with none, for the first rules that differ in what they ask for.
  std::vector<Ranking> rankings(const std::optional<std::string>& wanted) const;

 private:
  /// How a subtask's runs have gone, so far as it bears on why there is another.
  struct History {
    std::string runner;  // Of the run that has not ended.
    std::string cause;   // Of the next run, should there be one.
    std::vector<std::string> repeats;
    bool has_finished = false;
    std::set<std::string> setbacks;  // The kinds of event that led to its repeats.
  };

  void forget_settled_rounds();
  std::vector<Finding> of_rules(const std::function<bool(SubtaskId)>& is_asked_about) const;
  bool raises(Question question, SubtaskId subtask) const;
  std::string answer(Question question, SubtaskId subtask) const;
  std::string state_of(SubtaskId subtask) const;
  std::string why_waiting(SubtaskId subtask) const;
  std::string why_ready_but_waiting(SubtaskId subtask) const;
  std::string why_failed(SubtaskId subtask) const;
  std::string why_not_reused(SubtaskId subtask) const;
  std::string name(SubtaskId subtask) const;

  const View& view_;
  std::vector<AgentInfo> agents_;
  EarlierTasks* earlier_ = nullptr;
  bool ended_ = false;
  bool has_saboteurs_ = false;
  std::map<std::string, History> histories_;
};

}  // namespace artel::cli

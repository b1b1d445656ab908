#include "cli/open_tasks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output.hpp"
#include "lib/base/text.hpp"
#include "lib/client/submit.hpp"

namespace artel::cli {

Summary post_open_task(Connection& connection, const Task& header, Duration idle_limit) {
  Task task{.name = header.name,
            .deadline = header.deadline,
            .reward = header.reward,
            .priority = header.priority,
            .fail_fast = header.fail_fast,
            .forced = header.forced,
            .has_fixed_pool = header.has_fixed_pool,
            .idle_limit = idle_limit};
  return post(connection, ship(connection, std::move(task), {}));
}

void send_batch(Connection& connection, const Summary& task, const std::function<void(BatchWriter&)>& stage) {
  for (;;) {
    BatchWriter writer(connection, task);
    stage(writer);
    if (writer.send()) return;
  }
}

void stage_task(BatchWriter& writer, LoadedTask addition) {
  Table<RuleId, Rule>& rules = addition.task.rules;
  for (Rule& rule : rules) {
    if (!writer.graph().has_rule(rule.name)) continue;
    std::string name = rule.name;
    for (int number = 2; writer.graph().has_rule(name) || std::ranges::count(rules, name, &Rule::name) > 0; ++number)
      name = fmt::format("{}-{}", rule.name, number);
    note(fmt::format("the task has {} already, so this one is {}", printable(rule.name), printable(name)));
    for (std::string& rerun : addition.task.rerun) {
      if (rerun == rule.name || rerun.starts_with(rule.name + '[')) rerun.replace(0, rule.name.size(), name);
    }
    rule.name = name;
  }
  const BatchWriter::Sources sources = writer.sources_of(addition);
  writer.stage(std::move(addition.task), sources);
}

}  // namespace artel::cli

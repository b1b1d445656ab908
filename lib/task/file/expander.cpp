#include "lib/task/file/expander.hpp"

#include "lib/task/file/connector.hpp"
#include "lib/task/file/declarer.hpp"
#include "lib/task/file/order.hpp"

namespace artel::task_file {
namespace {

Spec spec_in(const Recipe& recipe, const Task& posted) {
  const SheetReader sheets = [&](const std::string& path) -> const std::string& {
    const auto sheet = recipe.sheets.find(path);
    if (sheet == recipe.sheets.end()) refuse("the sheet {} was not posted with the task; post it again", quote(path));
    return sheet->second;
  };
  Spec spec = read_spec(Document(recipe.source).root(), posted.name, recipe.overrides, sheets);
  const auto loop_size = [](const Rule& rule) { return rule.loop.size(); };
  if (!std::ranges::equal(spec.header.rules, posted.rules, {}, loop_size, loop_size))
    refuse("the task's recipe does not fit its subtasks; post it again");
  return spec;
}

}  // namespace

/// All that is forgotten at a new start.
struct Expander::Attempt {
  const Recipe& recipe;
  UnorderedTask unordered;
  Spec spec = spec_in(recipe, unordered.task);
  Feeds feeds{spec};
  Disk loop_disk{recipe.matched};
  Disk input_disk{recipe.found};
  Sources sources{spec, feeds, loop_disk, input_disk, &recipe.dismissed, true};
  Declarer declarer{sources, unordered};
  Connector connector{sources, unordered};
  CycleCheck cycle_check{spec, unordered.task};

  Attempt(const Recipe& recipe, TaskEditor& editor) : recipe(recipe), unordered(editor) {}

  void connect(std::span<const SubtaskId> declared) {
    connector.connect(declared);
    cycle_check.check(declared);
    unordered.unmade.renew_budget();
  }
};

struct Expander::State {
  explicit State(Task& task) : editor(task, &growth) {}

  Growth growth;
  TaskEditor editor;
  Recipe recipe;
  std::optional<Attempt> attempt;
};

Expander::Expander(Task& task) : state_(std::make_unique<State>(task)) {}

Expander::~Expander() = default;

void Expander::retire_all() {
  state_->attempt.reset();
  state_->editor.retire_all();
}

void Expander::start_over() {
  retire_all();
  state_->recipe = decode_recipe(state_->editor.task().recipe);
  in_file(state_->recipe.file, [this] {
    Attempt& attempt = state_->attempt.emplace(state_->recipe, state_->editor);
    attempt.connect(attempt.declarer.declare_rules());
  });
}

void Expander::list(FileId directory, std::span<const Piece> pieces) {
  Attempt& attempt = state_->attempt.value();
  in_file(state_->recipe.file, [&] {
    std::vector<SubtaskId> declared;
    attempt.declarer.list(directory, pieces, [&](const Batch& batch) {
      declared.insert(declared.end(), batch.subtasks.begin(), batch.subtasks.end());
      attempt.connector.extend(batch);
    });
    attempt.connect(declared);
  });
}

Growth Expander::take_growth() { return std::exchange(state_->growth, {}); }

}  // namespace artel::task_file

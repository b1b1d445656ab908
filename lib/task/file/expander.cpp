#include "lib/task/file/expander.hpp"

#include "lib/task/file/connector.hpp"
#include "lib/task/file/declarer.hpp"
#include "lib/task/file/order.hpp"
#include "lib/task/file/targets.hpp"
#include "lib/task/file/task_document.hpp"

namespace artel::task_file {
namespace {

Spec spec_in(const Recipe& recipe, const Task& posted, std::vector<std::string>& files) {
  const SheetReader sheets = [&](const std::string& path) -> const std::string& {
    const auto sheet = recipe.sheets.find(path);
    if (sheet == recipe.sheets.end()) refuse("the sheet {} was not posted with the task; post it again", quote(path));
    return sheet->second;
  };
  Spec spec = read_spec(TaskDocument(recipe.source, sheets, files).root(), posted.name, recipe.overrides, sheets);
  narrow(spec, recipe);
  const auto loop_size = [](const Rule& rule) { return rule.loop.size(); };
  if (!std::ranges::equal(spec.header.rules, posted.rules, {}, loop_size, loop_size))
    refuse("the task's recipe does not fit its subtasks; post it again");
  spec.header.loops = posted.loops;
  for (const RuleId id : posted.rules.ids()) {
    const std::uint32_t stage = spec.header.rules[id].stage = posted.rules[id].stage;
    const std::string& variable = spec.rules[id].round_variable;
    if (variable != (posted.rules[id].is_in_loop ? posted.loops.at(stage).variable : ""))
      refuse("the task's recipe does not fit its loops; post it again");
  }
  return spec;
}

}  // namespace

/// All that is forgotten at a new start.
struct Expander::Attempt {
  const Recipe& recipe;
  std::vector<std::string>& files;
  UnorderedTask unordered;
  Spec spec = spec_in(recipe, unordered.task, files);
  Feeds feeds{spec};
  Disk loop_disk{recipe.matched};
  Disk input_disk{recipe.found};
  AbsolutePaths absolute{Disk(recipe.absolute)};
  Sources sources{spec, feeds, loop_disk, input_disk, absolute, &recipe.dismissed, true};
  Declarer declarer{sources, unordered};
  Connector connector{sources, unordered};
  CycleCheck cycle_check{spec, unordered.task};

  std::vector<OpenRound> rounds;

  Attempt(const Recipe& recipe, std::vector<std::string>& files, TaskEditor& editor)
      : recipe(recipe), files(files), unordered(editor) {}

  void start(LoopState state) {
    const LoopState& loops = unordered.loops = std::move(state);
    unordered.round_patterns.emplace(spec, loops.last_rounds);
    std::vector<SubtaskId> declared;
    for (const SettledSubtask& subtask : loops.subtasks) declared.push_back(declarer.declare_settled(subtask));
    for (std::uint32_t stage = 0; stage <= loops.last_rounds.size(); ++stage) {
      std::ranges::copy(declarer.declare_rules(stage), std::back_inserter(declared));
      rounds.assign(1, {});
      const Round horizon = stage < loops.horizons.size() ? loops.horizons[stage] : Round{};
      while (declarer.next_round() && declarer.next_round() <= horizon) declare_round(declared);
    }
    connect(declared);
  }

  void declare_round(std::vector<SubtaskId>& declared) {
    const std::size_t before = declared.size();
    rounds.back().round = declarer.next_round().value();
    declarer.declare_next_round(declared);
    rounds.push_back({{}, rounds.back().subtasks_before + std::max<std::size_t>(declared.size() - before, 1)});
  }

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
  std::vector<std::string> files;  // For messages.
  std::optional<Attempt> attempt;
};

Task without_subtasks(Task task) {
  task.subtasks.clear();
  task.results.clear();
  std::erase_if(task.files, [](const File& file) { return file.maker.has_value(); });
  task.subtasks.shrink_to_fit();
  task.files.shrink_to_fit();
  return task;
}

Expander::Expander(Task& task) : state_(std::make_unique<State>(task)) {}

Expander::~Expander() = default;

void Expander::retire_all() {
  state_->attempt.reset();
  state_->editor.retire_all();
}

void Expander::start_over(LoopState loops) {
  retire_all();
  state_->recipe = decode_recipe(state_->editor.task().recipe);
  state_->files = {state_->recipe.file};
  in_files(state_->files,
           [&] { state_->attempt.emplace(state_->recipe, state_->files, state_->editor).start(std::move(loops)); });
}

void Expander::add_rounds(std::size_t subtasks) {
  Attempt& attempt = state_->attempt.value();
  in_files(state_->files, [&] {
    std::vector<SubtaskId> declared;
    const std::size_t enough = attempt.rounds.back().subtasks_before + subtasks;
    while (!is_at_cap() && attempt.rounds.back().subtasks_before < enough) attempt.declare_round(declared);
    attempt.connect(declared);
  });
}

void Expander::list(FileId directory, std::span<const Piece> pieces) {
  Attempt& attempt = state_->attempt.value();
  in_files(state_->files, [&] {
    std::vector<SubtaskId> declared;
    attempt.declarer.list(directory, pieces, [&](const Batch& batch) {
      declared.insert(declared.end(), batch.subtasks.begin(), batch.subtasks.end());
      attempt.connector.extend(batch);
    });
    attempt.connect(declared);
  });
}

Growth Expander::take_growth() { return std::exchange(state_->growth, {}); }

Forgotten Expander::forget(Round settled, std::size_t commands_spared) {
  return state_->editor.forget(settled, commands_spared);
}

const std::vector<OpenRound>& Expander::rounds() const { return state_->attempt.value().rounds; }

bool Expander::is_at_cap() const { return !state_->attempt.value().declarer.next_round(); }

const std::map<Round, Stop>& Expander::stops() const { return state_->attempt.value().unordered.stops; }

bool Expander::may_be_read(std::string_view path, std::optional<std::int64_t> from) const {
  return state_->attempt.value().unordered.round_patterns.value().may_be_read(path, from);
}

}  // namespace artel::task_file

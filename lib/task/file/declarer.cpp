#include "lib/task/file/declarer.hpp"

#include <algorithm>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/lists.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

void refuse_glob(const Expansion& expansion, std::string_view what) {
  for (const Expansion::Wildcard& wildcard : expansion.wildcards) {
    if (expansion.text[wildcard.position] != '*' || !wildcard.variable.empty()) continue;
    refuse("the {} {} cannot be a glob; name each file, or a directory that holds them, with a closing '/'", what,
           quote(expansion.text));
  }
}

[[noreturn]] void refuse_overlap(const Spec& spec, const Task& task, const File& file, const File& other) {
  const std::string& path = file.path;
  const SubtaskId maker = other.maker.value_or(SubtaskId());
  const std::string who =
      fmt::format("{} (line {})", name_of(task, maker), line_in_its_file(spec.rules[task.subtasks[maker].rule].line));
  if (without_slash(path) != without_slash(other.path)) {
    refuse("the output {} overlaps {}, which {} makes; no output may lie inside another, so move one", quote(path),
           quote(other.path), who);
  }
  const bool is_sibling = task.subtasks[maker].rule == task.subtasks[file.maker.value_or(SubtaskId())].rule;
  refuse("{} is also made by {}; {}", quote(path), who,
         is_sibling ? "put every loop variable in the path" : "give each path one maker");
}

}  // namespace

std::vector<SubtaskId> Declarer::declare_rules(std::uint32_t stage) {
  std::vector<SubtaskId> subtasks;
  next_rounds_.clear();
  for (const RuleId id : sources_.feeds.order()) {
    const Rule& rule = unordered_.task.rules[id];
    if (rule.stage != stage || sources_.spec.rules[id].is_left_out) continue;
    if (!rule.is_in_loop || !sources_.is_posted) {
      unroll(id, {}, subtasks);
      continue;
    }
    const Round settled = unordered_.loops.settled;
    if (stage < loop_of(settled)) continue;
    const Round before =
        round_of(stage, stage == loop_of(settled) ? std::max<std::int64_t>(number_of(settled) - 1, -1) : -1);
    next_rounds_.emplace_back(id, unroller_.unroll(id, before, [](const Row&, std::optional<LoopId>) {}));
  }
  return subtasks;
}

std::optional<Round> Declarer::next_round() const {
  std::optional<Round> next;
  for (const auto& [rule, round] : next_rounds_) {
    if (round && (!next || round < next)) next = round;
  }
  return next;
}

void Declarer::declare_next_round(std::vector<SubtaskId>& subtasks) {
  const std::optional<Round> next = next_round();
  for (auto& [rule, round] : next_rounds_) {
    if (round && round == next) round = unroll(rule, *round, subtasks);
  }
}

SubtaskId Declarer::declare_settled(const SettledSubtask& subtask) {
  const Task& task = unordered_.task;
  if (!task.rules.contains(subtask.rule) || task.rules[subtask.rule].loop.size() != subtask.values.size())
    refuse("a snapshot of the task's loop is damaged; post it again");
  return declare(subtask.rule, subtask.round, {subtask.values}, std::nullopt, nullptr);
}

std::optional<Round> Declarer::unroll(RuleId rule, Round round, std::vector<SubtaskId>& subtasks) {
  return unroller_.unroll(rule, round, [&](const Row& row, std::optional<LoopId> loop) {
    subtasks.push_back(declare(rule, round, row, loop, nullptr));
  });
}

void Declarer::list(FileId directory, std::span<const Piece> pieces,
                    const std::function<void(const Batch&)>& on_batch) {
  declare_pieces(directory, pieces);
  // Last in, first out: those that a batch makes ready see it before any of its own placeholders can give way.
  std::vector<std::pair<LoopId, std::shared_ptr<const Batch>>> ready;
  const auto push = [&ready](const std::vector<LoopId>& loops, const std::shared_ptr<const Batch>& source) {
    std::for_each(loops.rbegin(), loops.rend(), [&](LoopId loop) { ready.emplace_back(loop, source); });
  };
  for (push(open_loops_.on_listed(directory), nullptr); !ready.empty();) {
    const auto [loop, source] = ready.back();
    ready.pop_back();
    const std::shared_ptr<const Batch> batch = expand_loop(loop, source.get());
    on_batch(*batch);
    push(open_loops_.on_expanded(loop), batch);
  }
}

std::shared_ptr<Batch> Declarer::expand_loop(LoopId id, const Batch* source) {
  auto batch = std::make_shared<Batch>();
  const OpenLoop loop = open_loops_.take(id);
  for (const SubtaskId placeholder : loop.placeholders) {
    std::ranges::copy(unordered_.editor.retire_placeholder(placeholder), std::back_inserter(batch->waiting_junctions));
    unordered_.unmade.remove(placeholder);
    unordered_.origins[placeholder].reset();
  }
  unroller_.resume(loop, source, [&](const Row& row, std::optional<LoopId> inner) {
    batch->subtasks.push_back(declare(loop.rule, loop.round, row, inner, batch.get()));
  });
  return batch;
}

SubtaskId Declarer::declare(RuleId rule, Round round, const Row& row, std::optional<LoopId> loop, Batch* batch) {
  for (const std::string& value : row.values) unordered_.editor.count_text(value);
  const SubtaskKind kind = loop ? SubtaskKind::placeholder : SubtaskKind::command;
  const SubtaskId subtask = unordered_.editor.add({.rule = rule, .values = row.values, .kind = kind, .round = round});
  if (loop) open_loops_.add_placeholder(*loop, subtask);
  if (row.origin) {
    unordered_.origins.resize(unordered_.task.subtasks.size());
    unordered_.origins[subtask] = row.origin;
  }
  unordered_.in_subtask(subtask, sources_.spec.vars, [&](const Scope& scope) {
    const RuleSpec& paths = sources_.spec.rules[rule];
    for (std::size_t index = 0; index < paths.outputs.size(); ++index) {
      const Text& output = paths.outputs[index];
      const bool is_optional = index + paths.optional_outputs >= paths.outputs.size();
      for_each_item(unordered_.task.rules[rule], output, scope, [&](const Scope& item) {
        declare_output(expand(output.value, item), is_optional, subtask, batch);
      });
    }
    if (paths.settings && !loop) unordered_.editor.set_settings(subtask, paths.settings->of_subtask(scope));
    if (paths.checkpoint)
      at_line(paths.checkpoint->line, [&] { declare_checkpoint(expand(paths.checkpoint->value, scope), subtask); });
    if (paths.optional_outputs > 0 && round >= unordered_.loops.settled && round != Round{}) find_stop(subtask, scope);
  });
  return subtask;
}

void Declarer::declare_checkpoint(const Expansion& expansion, SubtaskId subtask) {
  refuse_glob(expansion, "checkpoint");
  unordered_.editor.count_text(expansion.text);
  unordered_.editor.set_checkpoint(subtask, normal_path(expansion.text));
}

void Declarer::find_stop(SubtaskId id, const Scope& scope) {
  const Subtask& subtask = unordered_.task.subtasks[id];
  const RuleSpec& rule = sources_.spec.rules[subtask.rule];
  const std::string path = normal_path(expand(sources_.spec.stops.at(rule.round_variable).value, scope).text);
  for (const FileId output : subtask.outputs) {
    if (unordered_.task.files[output].path == path)
      unordered_.stops[subtask.round] = {output, scope.value_of(rule.round_variable)};
  }
  const auto is_its_own = [id](const PatternIndex::Output* output) { return output->placeholder == id; };
  if (subtask.kind == SubtaskKind::placeholder && std::ranges::any_of(unordered_.unmade.near({path}), is_its_own))
    refuse_at(rule.line, "the subtask that makes {} cannot loop over a directory; let one subtask judge each round",
              quote(path));
}

void Declarer::declare_output(const Expansion& expansion, bool is_optional, SubtaskId id, Batch* batch) {
  refuse_glob(expansion, "output");
  const Subtask& subtask = unordered_.task.subtasks[id];
  if (subtask.kind == SubtaskKind::placeholder) {
    unordered_.editor.count_text(expansion.text);
    if (batch != nullptr) batch->unmade.add(expansion, subtask.rule, id);
    return unordered_.unmade.add(expansion, subtask.rule, id);
  }
  File file{.path = normal_path(expansion.text), .maker = id, .is_optional = is_optional};
  if (file.is_directory() && sources_.feeds.lists(subtask.rule, file.path)) file.kind = FileKind::listed;
  const FileId file_id = unordered_.editor.id_for(file);
  if (const auto taken = unordered_.outputs.add(file.path, file_id)) {
    // A subtask may name its own output twice, as when two expressions come to the same number.
    const File& other = unordered_.task.files[*taken];
    if (other.maker != id || other.path != file.path) refuse_overlap(sources_.spec, unordered_.task, file, other);
    return;
  }
  if (subtask.outputs.size() == outputs_max && std::ranges::count(subtask.outputs, file_id) == 0)
    refuse("a subtask has over {} outputs; name a directory that holds them, with a closing '/'", outputs_max);
  if (batch != nullptr) batch->outputs.add(file.path, file_id);
  unordered_.editor.add_file(std::move(file));
}

void Declarer::declare_pieces(FileId id, std::span<const Piece> pieces) {
  const File directory = unordered_.task.files[id];
  DirectoryPieces& listing = unordered_.listings[id];
  for (const Piece& piece : pieces) {
    File file{.path = piece.path, .maker = directory.maker, .kind = FileKind::piece};
    if (!is_safe_path(file.path) || !file.path.starts_with(directory.path) ||
        listing.pieces.add(file.path, unordered_.editor.id_for(file))) {
      refuse("{} cannot be a file in {}; keep its path plain, and under {} bytes", quote(file.path),
             quote(directory.path), path_bytes_max);
    }
    unordered_.editor.add_file(std::move(file));
  }
}

}  // namespace artel::task_file

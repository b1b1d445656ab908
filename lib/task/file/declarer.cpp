#include "lib/task/file/declarer.hpp"

#include <algorithm>

#include "lib/task/file/limits.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

[[noreturn]] void refuse_overlap(const Spec& spec, const Task& task, const File& file, const File& other) {
  const std::string& path = file.path;
  const SubtaskId maker = other.maker.value_or(SubtaskId());
  const std::string who = fmt::format("{} (line {})", name_of(task, maker), spec.rules[task.subtasks[maker].rule].line);
  if (without_slash(path) != without_slash(other.path)) {
    refuse("the output {} overlaps {}, which {} makes; no output may lie inside another, so move one", quote(path),
           quote(other.path), who);
  }
  const bool is_sibling = task.subtasks[maker].rule == task.subtasks[file.maker.value_or(SubtaskId())].rule;
  refuse("{} is also made by {}; {}", quote(path), who,
         is_sibling ? "put every loop variable in the path" : "give each path one maker");
}

}  // namespace

std::vector<SubtaskId> Declarer::declare_rules() {
  std::vector<SubtaskId> subtasks;
  for (const RuleId rule : sources_.feeds.order()) {
    unroller_.unroll(rule, [&](const Row& row, std::optional<LoopId> loop) {
      subtasks.push_back(declare(rule, row, loop, nullptr));
    });
  }
  return subtasks;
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
    batch->subtasks.push_back(declare(loop.rule, row, inner, batch.get()));
  });
  return batch;
}

SubtaskId Declarer::declare(RuleId rule, const Row& row, std::optional<LoopId> loop, Batch* batch) {
  for (const std::string& value : row.values) unordered_.editor.count_text(value);
  const SubtaskKind kind = loop ? SubtaskKind::placeholder : SubtaskKind::command;
  const SubtaskId subtask = unordered_.editor.add({.rule = rule, .values = row.values, .kind = kind});
  if (loop) open_loops_.add_placeholder(*loop, subtask);
  if (row.origin) {
    unordered_.origins.resize(unordered_.task.subtasks.size());
    unordered_.origins[subtask] = row.origin;
  }
  unordered_.in_subtask(subtask, sources_.spec.vars, [&](const Scope& scope) {
    for (const Text& output : sources_.spec.rules[rule].outputs)
      at_line(output.line, [&] { declare_output(expand(output.value, scope), subtask, batch); });
  });
  return subtask;
}

void Declarer::declare_output(const Expansion& expansion, SubtaskId id, Batch* batch) {
  for (const Expansion::Wildcard& wildcard : expansion.wildcards) {
    if (expansion.text[wildcard.position] != '*' || !wildcard.variable.empty()) continue;
    refuse("the output {} cannot be a glob; name each file, or a directory that holds them, with a closing '/'",
           quote(expansion.text));
  }
  const Subtask& subtask = unordered_.task.subtasks[id];
  if (subtask.kind == SubtaskKind::placeholder) {
    unordered_.editor.count_text(expansion.text);
    if (batch != nullptr) batch->unmade.add(expansion, subtask.rule, id);
    return unordered_.unmade.add(expansion, subtask.rule, id);
  }
  File file{.path = normal_path(expansion.text), .maker = id};
  if (file.is_directory() && sources_.feeds.lists(subtask.rule, file.path)) file.kind = FileKind::listed;
  const FileId file_id = unordered_.editor.id_for(file);
  if (const auto taken = unordered_.outputs.add(file.path, file_id)) {
    // A subtask may name its own output twice, as when two expressions come to the same number.
    const File& other = unordered_.task.files[*taken];
    if (other.maker != id || other.path != file.path) refuse_overlap(sources_.spec, unordered_.task, file, other);
    return;
  }
  if (subtask.outputs.size() == outputs_max && !unordered_.task.files.contains(file_id))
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

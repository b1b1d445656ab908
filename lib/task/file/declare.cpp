#include <algorithm>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/unordered_task.hpp"
#include "lib/task/file/unroller.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

[[noreturn]] void refuse_overlap(const Spec& spec, const Task& task, const std::string& path, const File& other) {
  const SubtaskId maker = other.maker.value_or(SubtaskId());
  const std::string who = fmt::format("{} (line {})", name_of(task, maker), spec.rules[task.subtasks[maker].rule].line);
  if (without_slash(path) != without_slash(other.path)) {
    refuse("the output {} overlaps {}, which {} makes; no output may lie inside another, so move one", quote(path),
           quote(other.path), who);
  }
  const bool is_sibling = task.subtasks[maker].rule == task.subtasks.back().rule;
  refuse("{} is also made by {}; {}", quote(path), who,
         is_sibling ? "put every loop variable in the path" : "give each path one maker");
}

void declare_output(const Sources& sources, const Expansion& expansion, SubtaskId subtask, UnorderedTask& unordered) {
  for (const Expansion::Wildcard& wildcard : expansion.wildcards) {
    if (expansion.text[wildcard.position] != '*' || !wildcard.variable.empty()) continue;
    refuse("the output {} cannot be a glob; name each file, or a directory that holds them, with a closing '/'",
           quote(expansion.text));
  }
  const RuleId rule = unordered.task.subtasks[subtask].rule;
  if (unordered.task.subtasks[subtask].kind == SubtaskKind::placeholder) {
    unordered.count_text(expansion.text);
    return unordered.unmade.add(expansion, rule, subtask);
  }
  std::string path = normal_path(expansion.text);
  if (const auto other = unordered.outputs.add(path, static_cast<FileId>(unordered.task.files.size()))) {
    // A subtask may name its own output twice, as when two expressions come to the same number.
    const File& file = unordered.task.files[*other];
    if (file.maker != subtask || file.path != path) refuse_overlap(sources.spec, unordered.task, path, file);
    return;
  }
  if (unordered.task.subtasks[subtask].outputs.size() == outputs_max)
    refuse("a subtask has over {} outputs; name a directory that holds them, with a closing '/'", outputs_max);
  const FileKind kind = path.ends_with('/') && sources.feeds.lists(rule, path) ? FileKind::listed : FileKind::plain;
  unordered.task.subtasks[subtask].outputs.push_back(
      unordered.add_file({.path = std::move(path), .maker = subtask, .kind = kind}));
}

void declare_pieces(const Contents& contents, SubtaskId maker, UnorderedTask& unordered) {
  std::map<std::string, FileId> directories;
  for (const FileId output : unordered.task.subtasks[maker].outputs) {
    const File& file = unordered.task.files[output];
    if (file.kind == FileKind::listed && contents.contains(file.path)) directories.emplace(file.path, output);
  }
  for (const auto& [directory, id] : directories) {
    DirectoryPieces& listing = unordered.listings[id];
    for (const std::string& path : contents.at(directory)) {
      if (!is_safe_path(path) || !path.starts_with(directory) || path.ends_with('/') ||
          listing.pieces.add(path, static_cast<FileId>(unordered.task.files.size()))) {
        refuse("{} cannot be a file in {}; keep its path plain, and under {} bytes", quote(path), quote(directory),
               path_bytes_max);
      }
      unordered.task.subtasks[maker].outputs.push_back(
          unordered.add_file({.path = path, .maker = maker, .kind = FileKind::piece}));
    }
  }
}

/// Returns the first pattern that matched nothing.
std::optional<Unroller::Pattern> declare_into(const Sources& sources, const Outputs& leftovers,
                                              UnorderedTask& unordered) {
  const Spec& spec = sources.spec;
  unordered.task = spec.header;
  Unroller unroller(sources, leftovers, unordered);
  for (const RuleId rule : sources.feeds.order()) {
    unroller.unroll(rule, [&](const Row& row) {
      for (const std::string& value : row.values) unordered.count_text(value);
      const SubtaskKind kind = row.is_open() ? SubtaskKind::placeholder : SubtaskKind::command;
      const SubtaskId subtask = unordered.task.subtasks.add({.rule = rule, .values = row.values, .kind = kind});
      unordered.origins.add(row.origin);
      unordered.in_subtask(subtask, spec.vars, [&](const Scope& scope) {
        for (const Text& output : spec.rules[rule].outputs) {
          at_line(output.line, [&] { declare_output(sources, expand(output.value, scope), subtask, unordered); });
        }
        if (sources.contents != nullptr) declare_pieces(*sources.contents, subtask, unordered);
      });
    });
  }
  return unroller.unmatched();
}

[[noreturn]] void refuse_unmatched(const Unroller::Pattern& pattern, const UnorderedTask& unordered, Disk& disk) {
  const bool is_made = !Finder(unordered.outputs, disk).match(pattern.path).paths.empty() ||
                       !unordered.unmade.near(pattern.path).empty();
  refuse_at(
      pattern.line, "no file beside the task file matches {}; {}", quote(pattern.path.text),
      is_made ? "to loop over outputs, repeat the loop of their maker, or name a directory that another subtask lists "
                "in 'outputs' with a closing '/'"
              : "check the folder and the names");
}

}  // namespace

UnorderedTask declare(const Sources& sources) {
  UnorderedTask unordered;
  auto unmatched = declare_into(sources, Outputs(), unordered);
  if (sources.contents != nullptr) return unordered;
  if (std::ranges::any_of(unordered.matched, [&](const std::string& path) { return unordered.outputs.covers(path); })) {
    // A pattern took in the leftovers of an earlier run. They could not be told from inputs until now, so start again.
    const Outputs leftovers = std::exchange(unordered, {}).outputs;
    unmatched = declare_into(sources, leftovers, unordered);
  }
  if (unmatched) refuse_unmatched(*unmatched, unordered, sources.loop_disk);
  if (unordered.task.subtasks.empty()) {
    refuse_at(sources.spec.rules.front().line, "every loop is empty, so there is nothing to run; give one some values");
  }
  return unordered;
}

}  // namespace artel::task_file

#include "lib/journal/citations.hpp"

#include <algorithm>

#include "lib/journal/precedent.hpp"
#include "lib/plan/mentions.hpp"

namespace artel {
namespace {

std::string_view last_part_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

Citations::Citations(const Graph& graph, Lineage& lineage) : graph_(graph), lineage_(lineage) {
  if (graph.task().precedents.empty()) return;
  for (const SubtaskId subtask : graph.subtasks()) {
    // Of two that both serve, the one that was added first stands, and that is the newer.
    for (const Precedent& precedent : precedents_of(graph.task(), subtask)) {
      if (precedent.wrote.size() != graph.declared_outputs(subtask).size()) continue;
      cited_.push_back({subtask,
                        {.subtask = graph.key(subtask),
                         .read = precedent.read,
                         .wrote = precedent.wrote,
                         .duration = precedent.duration,
                         .pieces = precedent.pieces,
                         .filing = Filing{.subtask = precedent.signature, .context = precedent.context}}});
      lineage.add(subtask, {&cited_.back().receipt});
    }
  }
}

void Citations::on_success(SubtaskId writer, const Receipt& receipt) {
  if (cited_.empty() || !receipt.filing || !receipt.filing->context.written) return;
  for (const WrittenFile& file : *receipt.filing->context.written) {
    if (!file.is_changed) continue;
    if (!readers_) readers_ = index_readers();
    outdate_readers(last_part_of(file.name), writer);
    if (file.content != Hash128{}) outdate_readers("*", writer);
  }
}

void Citations::outdate_readers(std::string_view name, SubtaskId writer) {
  const auto found = readers_->find(name);
  if (found == readers_->end()) return;
  for (auto& readers = found->second; !readers.empty() && readers.back()->subtask > writer; readers.pop_back())
    lineage_.outdate(readers.back()->subtask, readers.back()->receipt);
}

Citations::Readers Citations::index_readers() const {
  const Task& task = graph_.task();
  Readers readers;
  for (const Cited& cited : cited_) {
    const auto& written = cited.receipt.filing->context.written;
    const std::vector<Variable> variables = variables_of(task, cited.subtask);
    for (const auto& [name, use] :
         mentions_in(task.rule_of(cited.subtask).run, task.shell, variables, {{"HOME", "/home"}})) {
      const std::string_view last = last_part_of(name);
      const auto is_it = [last](const WrittenFile& file) { return last_part_of(file.name) == last; };
      if (!name.starts_with('/') || use != Use::unknown || (written && std::ranges::any_of(*written, is_it))) continue;
      readers[last.find_first_of("*?") == std::string_view::npos ? std::string(last) : "*"].push_back(&cited);
    }
  }
  return readers;
}

}  // namespace artel

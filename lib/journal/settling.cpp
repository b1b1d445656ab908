#include "lib/journal/settling.hpp"

#include <algorithm>

#include "lib/base/error.hpp"
#include "lib/journal/shares.hpp"

namespace artel {
namespace {

class SnapshotDrafter {
 public:
  SnapshotDrafter(const View& view, Round round) : view_(view), round_(round) {}

  SnapshotDraft draft(const Journals& journals) {
    for (const SubtaskId subtask : graph_.subtasks()) {
      if (graph_.is_junction(subtask)) continue;
      is_over(subtask) ? look_back_from(subtask) : look_at_parents(subtask, true);
      if (lineage_.is_pinned(subtask) && graph_[subtask].round == Round{}) is_pinned_[subtask] = true;
    }

    const Settled& before = view_.loops().settled();
    draft_.settled = {.round = in_generation(generation_of(before.round), round_),
                      .last_rounds = view_.loops().growing().loops().last_rounds,
                      .forgotten = before.forgotten,
                      .reused = before.reused,
                      .left_out = before.left_out,
                      .core_time = before.core_time};
    for (const SubtaskId subtask : graph_.subtasks()) {
      if (!graph_.is_command(subtask)) continue;
      if (is_pinned_[subtask] || (is_over(subtask) && has_output_to_come(subtask))) {
        pin(subtask);
      } else if (is_over(subtask)) {
        forget(subtask);
      }
    }
    draft_.settled.shares =
        shares_of_work(view_, journals, [this](SubtaskId subtask) { return is_pinned_[subtask] || is_over(subtask); });
    return std::move(draft_);
  }

 private:
  bool is_over(SubtaskId subtask) const { return is_before(graph_[subtask].round, round_); }

  /// Of a vertex that stays as it is. Its parents must stay too.
  void look_at_parents(SubtaskId subtask, bool is_direct) {
    for (const FileId input : graph_[subtask].inputs)
      is_read_[input] = is_read_[input] || graph_[subtask].round != Round{} || !is_direct;
    graph_.for_each_parent(subtask, [&](SubtaskId parent) {
      if (graph_.is_junction(parent)) {
        if (!std::exchange(is_seen_ahead_[parent], 1)) look_at_parents(parent, false);
      } else if (is_over(parent)) {
        is_pinned_[parent] = true;
      }
    });
  }

  /// What a settled round rests on must not change under it.
  void look_back_from(SubtaskId settled) {
    for (std::vector<SubtaskId> open{settled}; !open.empty();) {
      const SubtaskId child = open.back();
      open.pop_back();
      graph_.for_each_parent(child, [&](SubtaskId parent) {
        if (is_over(parent) || std::exchange(is_seen_behind_[parent], 1)) return;
        is_pinned_[parent] = graph_.is_command(parent);
        open.push_back(parent);
      });
    }
  }

  bool may_be_read(FileId file, std::optional<std::int64_t> from) const {
    return view_.loops().growing().may_be_read(graph_.task().files[file].path, from);
  }

  bool has_output_to_come(SubtaskId subtask) const {
    return std::ranges::any_of(graph_[subtask].outputs, [this](FileId file) {
      // What gathers from all rounds does as well without a word on those that made nothing.
      if (lineage_.is_absent(file)) return may_be_read(file, number_of(round_)) && !graph_.is_kept(file);
      return lineage_.is_wanted(file) || may_be_read(file, number_of(round_));
    });
  }

  void pin(SubtaskId subtask) {
    const SignedReceipt standing = lineage_.standing(subtask);
    Pin& pin = draft_.settled.pins.emplace_back(Pin{graph_.key(subtask), standing.author});
    if (standing) pin.receipt = *standing.receipt;
    if (is_over(subtask))
      draft_.settled.subtasks.push_back({graph_[subtask].rule, graph_[subtask].values, graph_[subtask].round});

    for (const FileId file : graph_[subtask].outputs) {
      const Blob* content = lineage_.content(file);
      if (content == nullptr || !(is_read_[file] || lineage_.is_wanted(file) || may_be_read(file, number_of(round_))))
        continue;
      draft_.files.push_back(*content);
      if (!view_.holdings().is_parked(content->digest)) continue;
      Parked parked = view_.holdings().restate(content->digest, true);
      --parked.version;  // A word that the board lacks it, which we have yet to hear, must still win.
      draft_.settled.parked.push_back(parked);
    }
  }

  void forget(SubtaskId subtask) {
    const SignedReceipt standing = lineage_.standing(subtask);
    Settled& settled = draft_.settled;
    ++draft_.gain;
    ++(standing ? settled.forgotten : settled.left_out);
    if (standing.is_cached_run()) {
      ++settled.reused;
    } else if (standing) {
      settled.core_time += standing->duration * graph_.needs(subtask).cores;
    }
  }

  const View& view_;
  const Graph& graph_ = view_.graph();
  const Lineage& lineage_ = view_.lineage();
  const Round round_;
  Table<SubtaskId, bool> is_pinned_ = Table<SubtaskId, bool>(graph_.size());
  Table<SubtaskId, std::uint8_t> is_seen_ahead_ = Table<SubtaskId, std::uint8_t>(graph_.size());
  Table<SubtaskId, std::uint8_t> is_seen_behind_ = Table<SubtaskId, std::uint8_t>(graph_.size());
  Table<FileId, bool> is_read_ = Table<FileId, bool>(graph_.task().files.size());
  SnapshotDraft draft_;
};

}  // namespace

std::optional<Round> first_unfinished_round(const View& view) {
  const std::optional<Round> current = view.loops().current();
  if (!current || view.flaw()) return std::nullopt;
  const Graph& graph = view.graph();
  Round first = *current;
  for (const SubtaskId subtask : graph.subtasks()) {
    const bool is_finished = view.lineage().has_passed(subtask) && !view.lineage().is_needed(subtask);
    if (!is_finished && is_before(graph[subtask].round, first)) first = graph[subtask].round;
  }
  const bool is_new = in_generation(generation_of(view.loops().settled().round), first) > view.loops().settled().round;
  return loop_of(first) == loop_of(*current) && is_new ? std::optional(first) : std::nullopt;
}

SnapshotDraft draft_snapshot(const View& view, const Journals& journals, Round round) {
  ARTEL_ASSERT(loop_of(round) == view.loops().growing().loops().last_rounds.size());
  return SnapshotDrafter(view, round).draft(journals);
}

bool is_beyond_repair(const View& view, SubtaskId orphan) {
  const Lineage& lineage = view.lineage();
  if (!lineage.is_pinned(orphan)) return false;
  return view.graph()[orphan].round != Round{} || std::ranges::any_of(lineage.receipts(orphan), [&](SignedReceipt run) {
           return run->claim == view.claims()[orphan].claim && run->wrote != lineage.standing(orphan)->wrote;
         });
}

}  // namespace artel

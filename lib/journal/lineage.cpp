#include "lib/journal/lineage.hpp"

#include "lib/base/random.hpp"

namespace artel {
namespace {

/// One input's share of a fingerprint. Receipts are stored, so this formula is part of the format.
std::uint64_t share_of(FileId file, const Blob* content) {
  if (content == nullptr) return 0;
  return scramble(content->digest.prefix() + scramble((2 * index_of(file)) + (content->executable ? 2 : 1)));
}

/// Keeps a count of things that are true in step with one of them.
void recount(std::uint32_t& count, bool before, bool after) { count = count + (after ? 1 : 0) - (before ? 1 : 0); }

}  // namespace

Lineage::Lineage(const Graph& graph, const Holdings& holdings)
    : graph_(graph),
      holdings_(holdings),
      subtasks_(graph.size()),
      files_(graph.task().files.size()),
      needed_count_(graph.size()) {
  for (const FileId file : files_.ids()) {
    if (const auto& shipped = graph.task().files[file].shipped) files_[file].content = &*shipped;
    files_[file].wanted_by = static_cast<std::uint32_t>(graph.readers(file).size() + (graph.is_result(file) ? 1 : 0));
  }
  for (const SubtaskId subtask : graph.subtasks()) {
    graph.for_each_parent(subtask, [&](SubtaskId) { ++subtasks_[subtask].unmet_edges; });
  }
}

void Lineage::add(SignedReceipt receipt) {
  subtasks_[receipt->subtask].receipts.push_back(receipt);
  downward_.push(receipt->subtask);
  settle();
}

void Lineage::recheck_availability(const Digest& digest) {
  // Thousands of files can share a digest, so look at them only when its first holder comes or its last one goes.
  const auto twins = twins_.find(digest);
  if (twins == twins_.end()) return;
  const bool available = holdings_.is_available(digest);
  if (std::exchange(twins->second.available, available) == available) return;
  for (const FileId file : twins->second.files) update_availability(file);
  settle();
}

void Lineage::recheck_availability() {
  for (auto& [digest, twins] : twins_) twins.available = holdings_.is_available(digest);
  for (const FileId file : files_.ids()) update_availability(file);
  settle();
}

bool Lineage::is_ready(SubtaskId subtask) const {
  const SubtaskState& state = subtasks_[subtask];
  return state.needed && state.unmet_edges == 0 && state.unavailable_inputs == 0;
}

std::optional<std::uint64_t> Lineage::fingerprint(SubtaskId subtask) const {
  const SubtaskState& state = subtasks_[subtask];
  return state.unmet_edges == 0 ? std::optional(state.fingerprint) : std::nullopt;
}

void Lineage::settle() {
  // Ids rise along every edge, so each queue reaches a subtask only after all that can affect it.
  const auto drain = [](auto& queue, auto visit) {
    while (!queue.empty()) {
      const SubtaskId subtask = queue.top();
      while (!queue.empty() && queue.top() == subtask) queue.pop();
      visit(subtask);
    }
  };
  drain(downward_, [this](SubtaskId subtask) { choose_standing(subtask); });
  drain(upward_, [this](SubtaskId subtask) { update_need(subtask); });
}

void Lineage::choose_standing(SubtaskId subtask) {
  SubtaskState& state = subtasks_[subtask];
  SignedReceipt best;
  for (const SignedReceipt candidate : state.receipts) {
    if (candidate->read == fingerprint(subtask) && (!best || candidate->claim > best->claim)) best = candidate;
  }
  if (best.receipt != state.standing.receipt) publish(subtask, std::exchange(state.standing, best));

  const bool dooms = state.doomed_parents > 0 || (best && best->failure);
  if (std::exchange(state.dooms_children, dooms) != dooms) {
    graph_.for_each_child(subtask, [&](SubtaskId child) {
      recount(subtasks_[child].doomed_parents, !dooms, dooms);
      downward_.push(child);
    });
  }
  upward_.push(subtask);
}

void Lineage::publish(SubtaskId subtask, SignedReceipt before) {
  const SignedReceipt after = subtasks_[subtask].standing;
  if (before.is_success() && !(after.is_success() && after->wrote == before->wrote))
    displaced_.emplace(subtask, before);

  const std::vector<FileId>& outputs = graph_[subtask].outputs;
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    set_content(outputs[index], after.is_success() ? &after->wrote[index] : nullptr);
  }
  // An edge with no file says only that the parent succeeded, so one run of it is as good as another.
  for (const SubtaskId follower : graph_.followers(subtask)) {
    recount(subtasks_[follower].unmet_edges, !before.is_success(), !after.is_success());
    downward_.push(follower);
  }
}

void Lineage::set_content(FileId file, const Blob* content) {
  const Blob* const before = std::exchange(files_[file].content, content);
  if (before == content || (before != nullptr && content != nullptr && *before == *content)) return;
  if (content != nullptr) {
    Twins& twins = twins_[content->digest];
    if (twins.files.empty()) twins.available = holdings_.is_available(content->digest);
    twins.files.push_back(file);
  }
  const std::uint64_t difference = share_of(file, content) - share_of(file, before);
  for (const SubtaskId reader : graph_.readers(file)) {
    subtasks_[reader].fingerprint += difference;
    recount(subtasks_[reader].unmet_edges, before == nullptr, content == nullptr);
    downward_.push(reader);
  }
  update_availability(file);
}

void Lineage::update_availability(FileId file) {
  FileState& state = files_[file];
  if (!graph_.task().files[file].maker) return;  // Nobody could make it again.
  const bool unavailable = state.content != nullptr && !twins_.at(state.content->digest).available;
  if (std::exchange(state.unavailable, unavailable) == unavailable) return;
  for (const SubtaskId reader : graph_.readers(file)) {
    recount(subtasks_[reader].unavailable_inputs, !unavailable, unavailable);
    if (subtasks_[reader].unavailable_inputs != (unavailable ? 1 : 0)) continue;  // Only the first and last matter.
    changes_.push_back(reader);
  }
  update_loss(file);
}

void Lineage::update_loss(FileId file) {
  FileState& state = files_[file];
  const bool lost = state.unavailable && state.wanted_by > 0;
  if (std::exchange(state.lost, lost) == lost) return;
  const SubtaskId maker = *graph_.task().files[file].maker;
  recount(subtasks_[maker].lost_outputs, !lost, lost);
  if (subtasks_[maker].lost_outputs == (lost ? 1 : 0)) upward_.push(maker);
}

void Lineage::update_need(SubtaskId subtask) {
  changes_.push_back(subtask);
  SubtaskState& state = subtasks_[subtask];
  const bool needed = !state.dooms_children && (!state.standing || state.lost_outputs > 0);
  if (std::exchange(state.needed, needed) == needed) return;
  needed_count_ = needed ? needed_count_ + 1 : needed_count_ - 1;
  for (const FileId input : graph_[subtask].inputs) {
    recount(files_[input].wanted_by, !needed, needed);
    update_loss(input);
  }
}

}  // namespace artel

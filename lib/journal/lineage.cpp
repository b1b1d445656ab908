#include "lib/journal/lineage.hpp"

#include <algorithm>

#include "lib/base/hash.hpp"

namespace artel {
namespace {

constexpr Blob no_file{};

/// Null if only another receipt has listed it.
const Blob* piece_at(const std::string& path, const Receipt& receipt) {
  const auto piece = std::ranges::lower_bound(receipt.pieces, path, {}, &Piece::path);
  return piece != receipt.pieces.end() && piece->path == path ? &piece->blob : nullptr;
}

bool yields(SignedReceipt receipt) { return receipt->failure && receipt->failure->yields; }

bool outranks(SignedReceipt one, SignedReceipt other) {
  return std::pair(!yields(one), one->claim) > std::pair(!yields(other), other->claim);
}

/// Keeps a count of things that are true in step with one of them.
void recount(std::uint32_t& count, bool before, bool after) { count = count + (after ? 1 : 0) - (before ? 1 : 0); }

/// An edge that is added or dropped changes the count only if it is one of those counted.
void count_edge(std::uint32_t& count, bool is_added, bool is_counted) {
  if (is_counted) recount(count, !is_added, is_added);
}

}  // namespace

Lineage::Lineage(const Graph& graph, const Holdings& holdings) : graph_(graph), holdings_(holdings) {
  take_in_new_vertices();
  for (const FileId result : graph.task().results) ++files_[result].wanted_by;
  for (const FileId file : files_.ids()) files_[file].wanted_by += graph.is_kept(file) ? 1 : 0;
  for (const SubtaskId subtask : subtasks_.ids()) {
    for (const FileId input : graph[subtask].inputs) count_input(input, subtask, true);
    for (const SubtaskId parent : graph[subtask].after) count_after(parent, subtask, true);
    if (graph.is_junction(subtask) || graph[subtask].is_retired) downward_.push(subtask);
  }
  settle();
}

void Lineage::take_in_new_vertices() {
  const Task& task = graph_.task();
  const std::size_t files = files_.size();
  files_.resize(task.files.size());
  for (const FileId file : files_.ids(files)) {
    if (task.files[file].shipped) files_[file].content = &*task.files[file].shipped;
  }
  const std::size_t subtasks = subtasks_.size();
  subtasks_.resize(graph_.size());
  for (const SubtaskId subtask : subtasks_.ids(subtasks))
    graph_.is_junction(subtask) ? void(junctions_[subtask]) : void(++needed_count_);
}

void Lineage::follow(const Growth& growth) {
  take_in_new_vertices();
  for (const SubtaskId subtask : growth.subtasks) {
    if (graph_.is_junction(subtask)) junctions_.try_emplace(subtask);  // Its id may have been another's.
  }
  for (const bool is_added : {true, false}) {
    const Edges& edges = is_added ? growth.added : growth.dropped;
    for (const auto& [file, reader] : edges.inputs) {
      count_input(file, reader, is_added);
      downward_.push(reader);
    }
    for (const auto& [parent, follower] : edges.afters) {
      count_after(parent, follower, is_added);
      downward_.push(follower);
      if (graph_.is_junction(parent)) upward_.push(parent);
    }
    for (const FileId result : edges.results) count_want(result, is_added);
    for (const FileId file : edges.kept) count_want(file, is_added);
  }
  for (const FileId piece : growth.pieces) {
    const File& file = graph_.task().files[piece];
    const SignedReceipt made = standing(*file.maker);
    if (made.is_success()) set_content(piece, piece_at(file.path, *made.receipt));
  }
  if (!growth.pieces.empty()) changes_.push_back(*graph_.task().files[growth.pieces.front()].maker);
  for (const SubtaskId subtask : growth.subtasks) downward_.push(subtask);
  settle();
}

void Lineage::count_want(FileId file, bool is_added) {
  recount(files_[file].wanted_by, !is_added, is_added);
  update_loss(file);
  if (const auto& maker = graph_.task().files[file].maker) changes_.push_back(*maker);
}

void Lineage::pin(SubtaskId subtask, SignedReceipt receipt) {
  pins_[subtask] = receipt;
  downward_.push(subtask);
}

void Lineage::unpin_all() {
  for (const auto& [subtask, receipt] : std::exchange(pins_, {})) downward_.push(subtask);
}

void Lineage::drop_receipts(SubtaskId subtask) {
  subtasks_[subtask].receipts.clear();
  subtasks_[subtask].running = false;
  downward_.push(subtask);
}

void Lineage::forget(const Forgotten& forgotten) {
  for (const SubtaskId subtask : forgotten.subtasks) {
    subtasks_[subtask] = {.needed = false};
    junctions_.erase(subtask);
  }
  for (const FileId file : forgotten.files) files_[file] = {};
  displaced_.clear();  // Their receipts may be about to go.
  by_digest_.clear();
  for (const FileId file : files_.ids()) {
    if (files_[file].content != nullptr && graph_.task().files[file].maker)
      by_digest_.emplace(files_[file].content->digest.prefix(), file);
  }
}

void Lineage::count_input(FileId file, SubtaskId reader, bool is_added) {
  const std::optional<SubtaskId>& maker = graph_.task().files[file].maker;
  SubtaskState& state = subtasks_[reader];
  state.fingerprint += is_added ? share_of(file) : Hash128{} - share_of(file);
  count_edge(state.unmet_edges, is_added, maker && !files_[file].is_known());
  count_edge(state.doomed_parents, is_added, maker && subtasks_[*maker].dooms_children);
  count_edge(state.unavailable_inputs, is_added, files_[file].unavailable);
  count_edge(files_[file].wanted_by, is_added, state.needed);
  update_loss(file);
}

void Lineage::count_after(SubtaskId parent, SubtaskId follower, bool is_added) {
  SubtaskState& state = subtasks_[follower];
  count_edge(state.doomed_parents, is_added, subtasks_[parent].dooms_children);
  if (!graph_.is_junction(parent)) return count_edge(state.unmet_edges, is_added, !has_passed(parent));
  Junction& junction = junctions_.at(parent);
  const Hash128 share = junction.fingerprint.value_or(Hash128{});
  state.fingerprint += is_added ? share : Hash128{} - share;
  count_edge(state.unmet_edges, is_added, !junction.fingerprint);
  count_edge(state.unavailable_inputs, is_added, junction.unavailable);
  count_edge(junction.needed_followers, is_added, state.needed);
}

void Lineage::add(SubtaskId subtask, SignedReceipt receipt) {
  subtasks_[subtask].receipts.push_back(receipt);
  if (receipt->vote) {
    for (const Ballot& ballot : receipt->vote->ballots) {
      if (!blacklisted_.contains(ballot.volunteer)) voters_.insert(ballot.volunteer);
    }
  }
  downward_.push(subtask);
  settle();
}

void Lineage::set_running(SubtaskId subtask, bool running) {
  SubtaskState& state = subtasks_[subtask];
  if (std::exchange(state.running, running) == running || std::ranges::none_of(state.receipts, yields)) return;
  downward_.push(subtask);
  settle();
}

void Lineage::blacklist(const std::string& volunteer) {
  blacklisted_.insert(volunteer);
  voters_.erase(volunteer);
  for (const SubtaskId subtask : subtasks_.ids()) {
    if (standing(subtask) && is_void(*standing(subtask).receipt)) downward_.push(subtask);
  }
  settle();
}

void Lineage::confirm(std::span<const Hash128> contexts) {
  if (!reuse_.confirm(contexts)) return;
  for (const SubtaskId subtask : subtasks_.ids()) {
    if (!receipts(subtask).empty() && receipts(subtask).front().is_cached_run()) downward_.push(subtask);
  }
  settle();
}

void Lineage::outdate(SubtaskId subtask, const Receipt& cached_run) {
  reuse_.outdate(cached_run);
  downward_.push(subtask);
  settle();
}

void Lineage::recheck_availability(const Digest& digest) {
  // Thousands of files can share a digest, so look at them only when its first holder comes or its last one goes.
  const bool available = holdings_.is_available(digest);
  bool has_changed = false;
  for (auto twin = by_digest_.find(digest.prefix()); twin != by_digest_.end() && twin->first == digest.prefix();
       ++twin) {
    const FileState& state = files_[twin->second];
    if (state.content == nullptr || state.content->digest != digest) continue;
    if (!has_changed && state.unavailable != available) break;
    has_changed = true;
    update_availability(twin->second);
  }
  settle();
}

void Lineage::recheck_availability() {
  for (const FileId file : files_.ids()) update_availability(file);
  settle();
}

std::vector<FileId> Lineage::inputs_of(SubtaskId subtask) const {
  std::vector<FileId> inputs = graph_.all_inputs(subtask);
  std::erase_if(inputs, [this](FileId input) { return is_absent(input); });
  return inputs;
}

bool Lineage::has_content(const Digest& digest) const {
  const auto [first, last] = by_digest_.equal_range(digest.prefix());
  return std::any_of(first, last, [&](const auto& twin) {
    return content(twin.second) != nullptr && content(twin.second)->digest == digest;
  });
}

bool Lineage::is_ready(SubtaskId subtask) const {
  const SubtaskState& state = subtasks_[subtask];
  return is_needed(subtask) && state.unmet_edges == 0 && state.unavailable_inputs == 0;
}

std::optional<Hash128> Lineage::fingerprint(SubtaskId subtask) const {
  const SubtaskState& state = subtasks_[subtask];
  return state.unmet_edges == 0 && !graph_[subtask].is_retired ? std::optional(state.fingerprint) : std::nullopt;
}

/// Receipts are stored, so this formula is part of the format.
Hash128 Lineage::share_of(FileId file) const {
  const Blob* content = files_[file].content;
  if (content == nullptr) return {};
  const Hash128 bytes{scramble(content->digest.word(0)), scramble(content->digest.word(1))};
  const Hash128 share = hash_in(bytes + (content->executable ? 1U : 0U), graph_.task().files[file].path);
  return graph_.task().has_wide_hashes() ? share : Hash128{share.low};
}

Hash128 Lineage::after_key(SubtaskId subtask) const {
  Hash128 key;
  if (!graph_.task().has_wide_hashes()) return key;
  for (const SubtaskId parent : graph_[subtask].after)
    key += graph_.is_junction(parent) ? junctions_.at(parent).after_key : key_of_run(parent);
  return key;
}

/// What a run leaves outside its folder is taken to follow from all that would let it be reused. One that is never
/// reused is like no other.
Hash128 Lineage::key_of_run(SubtaskId subtask) const {
  const SignedReceipt run = standing(subtask);
  if (!run) return {};
  if (!run->cache_key || !graph_.task().rule_of(subtask).cache)
    return hash_in(run->read, Hash128{} + index_of(run.author));
  const Context& context = run->cache_key->context;
  return hash_in(hash_in(hash_in(run->cache_key->subtask, run->read), context.outside), context.after_or_zero());
}

bool Lineage::has_a_cached_run(SubtaskId subtask) const {
  return std::ranges::any_of(receipts(subtask), [&](SignedReceipt candidate) {
    return candidate.is_cached_run() && reuse_.is_confirmed(graph_[subtask].rule, *candidate.receipt) &&
           matches(subtask, candidate);
  });
}

std::vector<const Receipt*> Lineage::unconfirmed(SubtaskId subtask) const {
  std::vector<const Receipt*> found;
  for (const SignedReceipt candidate : receipts(subtask)) {
    if (candidate.is_cached_run() && !reuse_.is_confirmed(graph_[subtask].rule, *candidate.receipt) &&
        matches(subtask, candidate))
      found.push_back(candidate.receipt);
  }
  return found;
}

bool Lineage::matches(SubtaskId subtask, SignedReceipt receipt) const {
  if (receipt->read != fingerprint(subtask)) return false;
  return !receipt.is_cached_run() || reuse_.still_applies(*receipt.receipt, after_key(subtask));
}

bool Lineage::is_void(const Receipt& receipt) const {
  return receipt.vote && !receipt.vote->trusted &&
         std::ranges::any_of(receipt.vote->ballots, [this](const Ballot& ballot) {
           return ballot.agreed && blacklisted_.contains(ballot.volunteer);
         });
}

std::map<SubtaskId, SignedReceipt> Lineage::take_displaced() {
  std::erase_if(displaced_, [this](const auto& old) {
    return standing(old.first).is_success() && standing(old.first)->wrote == old.second->wrote;
  });
  return std::exchange(displaced_, {});
}

void Lineage::settle() {
  // Ids rise along nearly every edge, so a queue seldom comes back to a subtask. Where it must, the end is the same.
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

SignedReceipt Lineage::best_receipt(SubtaskId subtask) const {
  const SubtaskState& state = subtasks_[subtask];
  SignedReceipt best;
  for (const SignedReceipt candidate : state.receipts) {
    if (is_void(*candidate.receipt) || (state.running && yields(candidate))) continue;
    if (candidate.is_cached_run() && !reuse_.is_confirmed(graph_[subtask].rule, *candidate.receipt)) continue;
    if (matches(subtask, candidate) && (!best || outranks(candidate, best))) best = candidate;
  }
  return best;
}

bool Lineage::lacks_a_required_input(SubtaskId subtask) const {
  const Rare<Few<FileId>>& required = graph_[subtask].required;
  return required && fingerprint(subtask) &&
         std::ranges::any_of(*required, [this](FileId file) { return is_absent(file); });
}

void Lineage::choose_standing(SubtaskId subtask) {
  SubtaskState& state = subtasks_[subtask];
  const auto pin = pins_.empty() || graph_[subtask].is_retired ? pins_.end() : pins_.find(subtask);
  const bool is_pinned = pin != pins_.end();
  const bool skipped = is_pinned ? !pin->second : lacks_a_required_input(subtask);
  SignedReceipt best;
  if (!skipped) best = is_pinned ? pin->second : best_receipt(subtask);
  if (best.receipt != state.standing.receipt || skipped != state.skipped) {
    const bool had_passed = has_passed(subtask);
    state.skipped = skipped;
    publish(subtask, std::exchange(state.standing, best), had_passed);
  }
  if (graph_.is_junction(subtask)) pass_through(subtask);

  const bool dooms = !is_pinned && (state.doomed_parents > 0 || is_fatal(subtask, best));
  if (std::exchange(state.dooms_children, dooms) != dooms) {
    graph_.for_each_child(subtask, [&](SubtaskId child) {
      recount(subtasks_[child].doomed_parents, !dooms, dooms);
      downward_.push(child);
    });
  }
  upward_.push(subtask);
}

void Lineage::publish(SubtaskId subtask, SignedReceipt before, bool had_passed) {
  const SignedReceipt after = subtasks_[subtask].standing;
  if (before.is_success() && !(after.is_success() && after->wrote == before->wrote))
    displaced_.emplace(subtask, before);
  recount(failed_count_, is_fatal(subtask, before), is_fatal(subtask, after));

  const Few<FileId>& outputs = graph_[subtask].outputs;
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const File& file = graph_.task().files[outputs[index]];
    const Blob* content = is_skipped(subtask) || is_excused(subtask) ? &no_file : nullptr;
    if (after.is_success())
      content = file.kind == FileKind::piece ? piece_at(file.path, *after.receipt) : &after->wrote[index];
    set_content(outputs[index], content);
  }
  // An edge with no file says only that the parent succeeded, so within this task one run of it is as good as another.
  for (const SubtaskId follower : graph_.followers(subtask)) {
    recount(subtasks_[follower].unmet_edges, !had_passed, !has_passed(subtask));
    downward_.push(follower);
  }
}

void Lineage::pass_through(SubtaskId id) {
  Junction& junction = junctions_.at(id);
  const std::optional<Hash128> read = fingerprint(id);
  const Hash128 after = read ? after_key(id) : Hash128{};
  const bool unavailable = read && subtasks_[id].unavailable_inputs > 0;
  if (read == junction.fingerprint && after == junction.after_key && unavailable == junction.unavailable) return;
  for (const SubtaskId follower : graph_.followers(id)) {
    SubtaskState& state = subtasks_[follower];
    state.fingerprint += read.value_or(Hash128{}) - junction.fingerprint.value_or(Hash128{});
    recount(state.unmet_edges, !junction.fingerprint, !read);
    recount(state.unavailable_inputs, junction.unavailable, unavailable);
    downward_.push(follower);
  }
  junction.fingerprint = read;
  junction.after_key = after;
  junction.unavailable = unavailable;
}

void Lineage::set_content(FileId file, const Blob* content) {
  const Hash128 share_before = share_of(file);
  const bool was_known = files_[file].is_known();
  const bool absent = content != nullptr && content->is_absent();
  if (absent) content = nullptr;
  const bool was_absent = std::exchange(files_[file].absent, absent);
  const Blob* const before = std::exchange(files_[file].content, content);
  if (before == content ? was_absent == absent : before != nullptr && content != nullptr && *before == *content) return;
  if (content != nullptr) by_digest_.emplace(content->digest.prefix(), file);
  const Hash128 difference = share_of(file) - share_before;
  for (const SubtaskId reader : graph_.readers(file)) {
    subtasks_[reader].fingerprint += difference;
    recount(subtasks_[reader].unmet_edges, !was_known, !files_[file].is_known());
    downward_.push(reader);
  }
  update_availability(file);
}

void Lineage::update_availability(FileId file) {
  FileState& state = files_[file];
  if (!graph_.task().files[file].maker) return;  // Nobody could make it again.
  const bool unavailable = state.content != nullptr && !holdings_.is_available(state.content->digest);
  if (std::exchange(state.unavailable, unavailable) == unavailable) return;
  for (const SubtaskId reader : graph_.readers(file)) {
    recount(subtasks_[reader].unavailable_inputs, !unavailable, unavailable);
    if (subtasks_[reader].unavailable_inputs != (unavailable ? 1 : 0)) continue;  // Only the first and last matter.
    graph_.is_junction(reader) ? downward_.push(reader) : changes_.push_back(reader);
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
  const bool is_junction = graph_.is_junction(subtask);
  const bool needed = is_junction ? junctions_.at(subtask).needed_followers > 0
                                  : !graph_[subtask].is_retired && !state.dooms_children && !state.skipped &&
                                        (!state.standing || state.lost_outputs > 0);
  if (std::exchange(state.needed, needed) == needed) return;
  if (!is_junction) needed_count_ = needed ? needed_count_ + 1 : needed_count_ - 1;
  for (const SubtaskId parent : graph_[subtask].after) {
    if (!graph_.is_junction(parent)) continue;
    recount(junctions_.at(parent).needed_followers, !needed, needed);
    upward_.push(parent);
  }
  for (const FileId input : graph_[subtask].inputs) {
    recount(files_[input].wanted_by, !needed, needed);
    update_loss(input);
  }
}

}  // namespace artel

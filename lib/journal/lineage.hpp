#pragma once

#include <map>
#include <queue>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "lib/graph/graph.hpp"
#include "lib/journal/holdings.hpp"
#include "lib/journal/reuse.hpp"

namespace artel {

struct SignedReceipt {
  const Receipt* receipt = nullptr;
  SeatId author{};

  explicit operator bool() const { return receipt != nullptr; }
  const Receipt* operator->() const { return receipt; }
  bool is_success() const { return receipt != nullptr && !receipt->failure; }
  /// From an earlier task.
  bool is_cached_run() const { return receipt != nullptr && author == SeatId{}; }
};

/// Which receipt stands for each subtask, and so which subtasks are still needed.
///
/// A subtask that requires an optional output which was left out is *skipped*: nothing stands for it, and its own
/// outputs are left out in turn.
///
/// A receipt stands if it has the highest claim among those that read exactly what the parents' standing receipts
/// wrote; but a failure gives way to a success that its author did not know of. A subtask is needed if none stands, or
/// if an output that is still wanted is nowhere to be had. Standing flows down the graph and need flows up it; each
/// change costs time in proportion to the edges that it crosses.
class Lineage {
 public:
  Lineage(const Graph& graph, const Holdings& holdings);

  /// Call it after each step of the graph.
  void follow(const Growth& growth);
  // These take effect with the next `follow`.
  /// It stands whatever else comes. With no receipt, the subtask is skipped.
  void pin(SubtaskId subtask, SignedReceipt receipt);
  void unpin_all();
  void drop_receipts(SubtaskId subtask);

  /// Call it when a snapshot has been followed, before their ids are given to others.
  void forget(const Forgotten& forgotten);

  /// The receipt must outlive this object, or be dropped.
  void add(SubtaskId subtask, SignedReceipt receipt);
  /// While a run of it is going, a failure that yields does not stand.
  void set_running(SubtaskId subtask, bool running);
  void blacklist(const std::string& volunteer);
  /// A cached run whose context has something to check stands only once that is confirmed.
  void confirm(std::span<const Hash128> contexts);
  /// A run of this task has changed a file that the cached run names.
  void outdate(SubtaskId subtask, const Receipt& cached_run);
  void recheck_availability(const Digest& digest);
  void recheck_availability();

  SignedReceipt standing(SubtaskId subtask) const { return subtasks_[subtask].standing; }
  std::span<const SignedReceipt> receipts(SubtaskId subtask) const { return subtasks_[subtask].receipts; }
  /// Only a command can be.
  bool is_needed(SubtaskId subtask) const { return subtasks_[subtask].needed && graph_.is_command(subtask); }
  bool is_skipped(SubtaskId subtask) const { return subtasks_[subtask].skipped; }
  bool is_pinned(SubtaskId subtask) const { return pins_.contains(subtask); }

  /// It has failed, and its rule says that it may. Its outputs count as left out.
  bool is_excused(SubtaskId subtask) const { return is_excused(subtask, standing(subtask)); }
  /// It has failed, and so fails the task.
  bool has_failed(SubtaskId subtask) const { return is_fatal(subtask, standing(subtask)); }
  /// It has succeeded, or is skipped or excused, so those after it may go on.
  bool has_passed(SubtaskId subtask) const {
    return is_skipped(subtask) || (standing(subtask) && !has_failed(subtask));
  }

  /// An ancestor failed.
  bool is_doomed(SubtaskId subtask) const { return subtasks_[subtask].doomed_parents > 0 && !is_pinned(subtask); }
  /// Needed, with every input made and to be had.
  bool is_ready(SubtaskId subtask) const;
  /// What a run must have read for its receipt to stand. None until all parents have succeeded.
  std::optional<Hash128> fingerprint(SubtaskId subtask) const;
  /// Which runs it is `after`, as far as that matters to reuse. All its parents must have succeeded.
  Hash128 after_key(SubtaskId subtask) const;
  /// One serves it, or would if it had not run.
  bool has_a_cached_run(SubtaskId subtask) const;
  /// The cached runs that would serve it now, but for a confirmation. The newest first.
  std::vector<const Receipt*> unconfirmed(SubtaskId subtask) const;
  /// With the placeholders and retainers that are not doomed.
  std::size_t needed_count() const { return needed_count_; }
  std::size_t failed_count() const { return failed_count_; }

  /// Null until the file is made.
  const Blob* content(FileId file) const { return files_[file].content; }
  /// Its maker has left it out, or is skipped.
  bool is_absent(FileId file) const { return files_[file].absent; }

  /// Of a subtask whose parents have passed: all its inputs but the absent.
  std::vector<FileId> inputs_of(SubtaskId subtask) const;

  /// A made file now has this content.
  bool has_content(const Digest& digest) const;

  bool is_confirmed(RuleId rule, const Receipt& cached_run) const { return reuse_.is_confirmed(rule, cached_run); }

  /// What the file, as it is now, adds to the fingerprint of a subtask that reads it.
  Hash128 share_of(FileId file) const;
  /// By the user, or by a needed subtask.
  bool is_wanted(FileId file) const { return files_[file].wanted_by > 0; }
  /// By a needed subtask.
  bool will_be_read(FileId file) const { return files_[file].wanted_by > (graph_.is_result(file) ? 1U : 0U); }

  /// The volunteers that any receipt names, but for those who are blacklisted.
  const std::set<std::string>& voters() const { return voters_; }

  /// The subtasks for which any answer above may have changed since the last call. One may come twice.
  std::vector<SubtaskId> take_changes() { return std::exchange(changes_, {}); }
  /// The successes that stood at the last call, and have since given way to other outputs or to none.
  std::map<SubtaskId, SignedReceipt> take_displaced();

 private:
  struct SubtaskState {
    Few<SignedReceipt> receipts;
    SignedReceipt standing;
    Hash128 fingerprint;  // A sum, so that one input can change without a look at the others.
    std::uint32_t unmet_edges = 0;
    std::uint32_t doomed_parents = 0;
    std::uint32_t unavailable_inputs = 0;
    std::uint32_t lost_outputs = 0;
    bool running = false;
    bool dooms_children = false;
    bool needed = true;
    bool skipped = false;
  };
  struct FileState {
    const Blob* content = nullptr;
    std::uint32_t wanted_by = 0;
    bool unavailable = false;  // Made, but with no live holder.
    bool lost = false;         // ...and wanted.
    bool absent = false;

    bool is_known() const { return content != nullptr || absent; }
  };
  /// What a junction has told its followers. It speaks only once all its parents have succeeded, so that a change to
  /// one of many inputs does not cost a visit to each of many followers.
  struct Junction {
    std::optional<Hash128> fingerprint;
    Hash128 after_key;
    bool unavailable = false;
    std::uint32_t needed_followers = 0;
  };
  bool is_excused(SubtaskId subtask, SignedReceipt receipt) const {
    return receipt && receipt->failure && graph_.task().rule_of(subtask).may_fail;
  }
  bool is_fatal(SubtaskId subtask, SignedReceipt receipt) const {
    return receipt && receipt->failure && !is_excused(subtask, receipt);
  }
  void take_in_new_vertices();
  void count_want(FileId file, bool is_added);
  void count_input(FileId file, SubtaskId reader, bool is_added);
  void count_after(SubtaskId parent, SubtaskId follower, bool is_added);
  bool is_void(const Receipt& receipt) const;
  /// It read what the subtask would read now, and if it is a cached run, came after the same runs.
  bool matches(SubtaskId subtask, SignedReceipt receipt) const;
  Hash128 key_of_run(SubtaskId subtask) const;
  void settle();
  void choose_standing(SubtaskId subtask);
  SignedReceipt best_receipt(SubtaskId subtask) const;
  bool lacks_a_required_input(SubtaskId subtask) const;
  void publish(SubtaskId subtask, SignedReceipt before, bool had_passed);
  void pass_through(SubtaskId junction);
  void set_content(FileId file, const Blob* content);
  void update_availability(FileId file);
  void update_loss(FileId file);
  void update_need(SubtaskId subtask);

  const Graph& graph_;
  const Holdings& holdings_;
  Table<SubtaskId, SubtaskState> subtasks_;
  Table<FileId, FileState> files_;
  std::unordered_multimap<std::uint64_t, FileId> by_digest_;  // By its prefix, every made file that has had one.
  std::unordered_map<SubtaskId, Junction> junctions_;
  std::unordered_map<SubtaskId, SignedReceipt> pins_;
  std::set<std::string> voters_;
  std::set<std::string> blacklisted_;
  Reuse reuse_;
  std::size_t needed_count_ = 0;
  std::uint32_t failed_count_ = 0;

  std::priority_queue<SubtaskId, std::vector<SubtaskId>, std::greater<>> downward_;
  std::priority_queue<SubtaskId> upward_;
  std::vector<SubtaskId> changes_;
  std::map<SubtaskId, SignedReceipt> displaced_;
};

}  // namespace artel

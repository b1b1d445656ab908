#pragma once

#include "lib/task/file/junctions.hpp"
#include "lib/task/file/kept_outputs.hpp"
#include "lib/task/file/open_entries.hpp"

namespace artel::task_file {

/// Fills in inputs, `after` and the results.
class Connector {
 public:
  Connector(const Sources& sources, UnorderedTask& unordered) : sources_(sources), unordered_(unordered) {}

  void extend(const Batch& batch) { open_entries_.extend(batch); }
  /// Connects these, and once more those whose entries the batches have closed.
  void connect(std::span<const SubtaskId> declared);

 private:
  void connect(SubtaskId id);
  void connect_command(SubtaskId id, const Scope& scope);
  void connect_placeholder(SubtaskId id, const Scope& scope);
  void gather_input(SubtaskId id, const Text& entry, const Scope& scope, Gathered& gathered);
  void gather_absolute(SubtaskId id, const Expansion& path);
  void gather_name(SubtaskId id, const Text& entry, const Scope& scope, Gathered& gathered);
  void gather(SubtaskId id, const Text& entry, const Scope& scope, const SharedResolution& resolution,
              Gathered& gathered);
  void wait_on(SubtaskId junction, SubtaskId id, Gathered& gathered);
  void follow_makers(const Origin& origin, Gathered& gathered);
  void link(SubtaskId id, Gathered gathered);
  void choose_named_results(const std::vector<Text>& entries);
  void choose_unread_results(std::span<const FileId> files);
  void keep_for_later(std::span<const FileId> files);
  void gather_verdict(SubtaskId id, Gathered& gathered);
  bool may_match_no_round(const Text& entry, const Expansion& path) const;

  const Sources& sources_;
  UnorderedTask& unordered_;
  const Spec& spec_ = sources_.spec;
  const Task& task_ = unordered_.task;
  TaskEditor& editor_ = unordered_.editor;
  Resolver resolver_{sources_, unordered_};
  Junctions junctions_{editor_, resolver_};
  OpenEntries open_entries_{unordered_, resolver_.names()};
  KeptOutputs kept_{spec_, unordered_};
  std::vector<std::string> absolute_inputs_;  // Of the subtask in hand.
  bool are_results_due_ = true;
};

}  // namespace artel::task_file

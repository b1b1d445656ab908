#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/journal/lineage.hpp"

namespace artel {

/// Puts a task's cached runs before its lineage, each as a receipt by nobody under a claim that any other outbids.
class CachedReceipts {
 public:
  CachedReceipts(const Graph& graph, Lineage& lineage) : graph_(graph), lineage_(lineage) {}

  void add(SubtaskId command);
  /// Contexts are confirmed before anything has run, so a file that a run then changes outdates the cached runs of
  /// later subtasks that name it. Call it before the lineage gets the receipt, or one of them would stand for a moment.
  /// In a graph that grows, members would not agree on which are later, so all count as such.
  void on_success(const Receipt& receipt);

 private:
  struct Cached {
    SubtaskId subtask;
    Receipt receipt;
  };
  /// In the order of the graph. By the last part of a path, since the rest may hold a variable that only agents know.
  /// All globs are under `*`.
  using Readers = std::map<std::string, std::vector<const Cached*>, std::less<>>;

  void index_reader(const Cached& cached);
  void outdate_readers(std::string_view name, std::size_t first);

  const Graph& graph_;
  Lineage& lineage_;
  std::deque<Cached> cached_;
  Readers readers_;  // Only once something has changed.
  std::set<std::string, std::less<>> changed_;
};

}  // namespace artel

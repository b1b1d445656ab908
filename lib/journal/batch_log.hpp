#pragma once

#include "lib/graph/open_graph.hpp"
#include "lib/journal/entry.hpp"

namespace artel {

/// Keeps an open task's graph in step with its user's journal.
class BatchLog {
 public:
  explicit BatchLog(const Task& posted) : graph_(posted) {}

  /// None once the task is closed or flawed.
  std::optional<Growth> apply(const Encoded<Batch>& batch);

  const OpenGraph& graph() const { return graph_; }
  bool is_closed() const { return is_closed_; }
  /// Why a batch could not be taken in.
  const std::optional<std::string>& flaw() const { return flaw_; }

 private:
  OpenGraph graph_;
  std::uint64_t previous_ = 0;
  bool is_closed_ = false;
  std::optional<std::string> flaw_;
};

/// What the next batch has for `previous`.
inline std::uint64_t hash_of(const Encoded<Batch>& batch) { return hash_in(0, batch.bytes); }

}  // namespace artel

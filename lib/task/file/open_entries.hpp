#pragma once

#include <variant>

#include "lib/task/file/resolver.hpp"

namespace artel::task_file {

/// The entries of `inputs`, `after` and `results` that a placeholder may yet add to. Each is a junction that gains
/// what its placeholders come to, so that those behind it, however many, are left alone until it is closed.
class OpenEntries {
 public:
  struct Entry {
    std::variant<Expansion, std::string> wanted;  // A path, or a name.
    std::size_t line = 0;
    std::string key;  // Empty if no other reader may share it.
    bool is_result = false;
  };
  struct Closed {
    std::vector<SubtaskId> readers;  // Sorted.
    bool has_result = false;
  };

  OpenEntries(UnorderedTask& unordered, const SubtaskNames& names) : unordered_(unordered), names_(names) {}

  /// Returns its junction.
  SubtaskId add(Entry entry, RuleId rule, const Links& links);
  bool empty() const { return entries_.empty(); }
  std::optional<SubtaskId> find(const std::string& key) const;
  void add_reader(SubtaskId junction, SubtaskId command) { entries_.at(junction).readers.push_back(command); }

  void extend(const Batch& batch);
  /// Those who must be connected afresh, since the last call.
  Closed take_closed();

 private:
  struct State {
    Entry entry;
    std::size_t placeholders = 0;
    std::vector<SubtaskId> readers;
  };
  struct Found {
    Links links;
    bool is_final = false;  // The entry means one thing, and this is it.
  };

  Found find_in(const Batch& batch, Finder& finder, const Entry& entry) const;
  void link(SubtaskId junction, State& state, const Links& links);
  void close(SubtaskId junction);

  UnorderedTask& unordered_;
  const SubtaskNames& names_;
  std::unordered_map<SubtaskId, State> entries_;  // By junction.
  StringMap<SubtaskId> by_key_;
  Closed closed_;
};

}  // namespace artel::task_file

#pragma once

#include "lib/task/import/ancestry.hpp"
#include "lib/task/import/dag_outputs.hpp"
#include "lib/task/import/node_command.hpp"

namespace artel::task_file {

/// Finds where the files come from that one group after another reads. All of this throws InputError.
class DagInputs {
 public:
  /// `groups` is by node.
  DagInputs(const Dag& dag, const std::vector<std::vector<JobGroup>>& groups, const DagOutputs& outputs,
            DagFolder& folder, Ancestry& ancestry, Remarks& remarks);

  /// Forgets the group before.
  void start(const JobGroup& group);

  /// The shipped file or the listed outputs that make up this input. There are none if it can only be an unlisted file,
  /// or, with `may_be_missing`, if nothing is known to make it.
  std::vector<Source> take(const Carried& input, bool may_be_missing);
  /// All that a script would find in the DAG's folder, but for unlisted files.
  std::vector<Source> take_folder(const Place& place);
  /// Refuses a file that the import has read, if an ancestor writes it.
  void check_unwritten(const std::string& path, const Place& place);

  bool follows_script() const { return follows_[group_->node].script; }
  /// The unlisted files that the inputs so far may be among, and those of every earlier script.
  std::vector<Source> unlisted() const;
  /// All that was taken, as the subtask's inputs.
  std::vector<std::string> spellings() const { return {spellings_.begin(), spellings_.end()}; }

 private:
  /// What a node's ancestors leave unlisted.
  struct Follows {
    bool any = false;
    bool named = false;
    bool script = false;
  };

  const JobGroup* latest_before(const std::vector<const JobGroup*>& writers);
  Source take_output(const std::string& path, const JobGroup& maker);
  std::optional<Source> take_shipped(const std::string& path, const Place& place);
  /// Takes the unlisted files of each ancestor that passes the test. False if none does.
  bool take_unlisted(const std::function<bool(const JobGroup&)>& test);

  const std::vector<std::vector<JobGroup>>& groups_;
  const DagOutputs& outputs_;
  DagFolder& folder_;
  Ancestry& ancestry_;
  Remarks& remarks_;
  std::vector<Follows> follows_;

  const JobGroup* group_ = nullptr;
  std::set<std::string> spellings_;
  std::set<const JobGroup*> unlisted_;
};

}  // namespace artel::task_file

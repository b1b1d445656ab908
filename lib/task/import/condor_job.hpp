#pragma once

#include "lib/task/import/dag_file.hpp"
#include "lib/task/task.hpp"

namespace artel::task_file {

/// A file that HTCondor would carry between the submitting machine and the job's own folder.
struct Carried {
  std::string path;  // Normal, with no closing '/'; from the DAG's folder, or absolute.
  std::string name;  // In the job's folder. `.` stands for the contents of a directory.
  Place place;
};

/// One of the jobs that a node queues.
struct CondorJob {
  Rule rule;                         // Its name, needs and timeout.
  std::vector<std::string> command;  // Empty if nothing is to run.
  std::map<std::string, std::string> environment;
  std::uint32_t max_retries = 0;   // Within each of DAGMan's tries.
  std::optional<Carried> program;  // Unless every agent has it.
  std::vector<Carried> inputs;
  std::vector<Carried> outputs;
  std::string stdin_name;
  std::optional<Carried> stdout_file;
  std::optional<Carried> stderr_file;

  std::string home;  // Where its files go, from the DAG's folder. Empty for that itself.
  /// HTCondor brings back whatever files such a job makes.
  bool lists_no_outputs = false;
  /// Directories whose contents are brought back.
  std::vector<std::string> emptied;
  /// If it fails, only its standard streams come back.
  bool transfers_on_success = false;

  bool has_unlisted_outputs() const { return lists_no_outputs || !emptied.empty(); }
};

/// What a node submits.
struct Cluster {
  std::size_t id = 0;
  std::vector<CondorJob> jobs;
  std::vector<std::string> sources;  // The submit file and the file of items, from the DAG's folder.
};

/// Whether every agent is taken to have this program.
bool is_system_program(std::string_view path);

class JobMaker {
 public:
  /// `folder` is the DAG's, and absolute.
  JobMaker(std::filesystem::path folder, Remarks& remarks) : folder_(std::move(folder)), remarks_(remarks) {}

  /// Throws InputError.
  Cluster cluster_of(const Dag::Node& node);

 private:
  void note_services(const Carried& program);

  std::filesystem::path folder_;
  Remarks& remarks_;
  std::set<std::string> searched_programs_;
  std::size_t nodes_ = 0;
  std::size_t jobs_ = 0;
  std::size_t spent_ = 0;
};

}  // namespace artel::task_file

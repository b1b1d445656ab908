#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "board/effects.hpp"

namespace artel {

enum class CopyJobId : std::uint64_t {};

/// Fetches lists of files from other boards, each file from the first that has it.
class FileCopies {
 public:
  struct Report {
    CopyJobId copy_job{};
    TaskId task{};
    std::set<Digest> missing;  // Every source has said that it lacks these.
    bool failed = false;       // It was given up over a file that may yet be had.
  };

  explicit FileCopies(BoardEffects& effects) : effects_(effects) {}

  /// Neither list is empty.
  CopyJobId start(TaskId task, std::vector<Blob> files, std::vector<Address> sources);
  /// Gives the report, if this was its copy job's last transfer.
  std::optional<Report> on_copied(const FileCopied& copied);

 private:
  struct CopyJob {
    Report report;
    std::vector<Blob> left;
    std::vector<Address> sources;
    std::set<std::size_t> broken_sources;
    std::size_t moving = 0;
  };
  struct Attempt {
    CopyJobId copy_job{};
    Blob blob;
    std::size_t source = 0;
  };

  void advance(CopyJob& copy_job);
  void fetch(CopyJob& copy_job, const Blob& blob, std::size_t first_source);

  BoardEffects& effects_;
  std::map<CopyJobId, CopyJob> copy_jobs_;
  std::map<TransferId, Attempt> attempts_;
  std::uint64_t last_id_ = 0;
};

}  // namespace artel

#pragma once

#include <memory>
#include <vector>

#include "lib/net/worker.hpp"
#include "lib/store/draft_file.hpp"

namespace artel {

/// The drafts that matter beyond their own transfer: to be passed on, taken up again, or cleared of an unused spare.
class DraftFiles {
 public:
  /// What nobody has taken up for `expiry` is removed.
  DraftFiles(Worker& worker, Duration expiry) : worker_(worker), expiry_(expiry) {}
  DraftFiles(const DraftFiles&) = delete;
  DraftFiles& operator=(const DraftFiles&) = delete;
  ~DraftFiles();

  /// For a writer: a draft of this file that another has left unfinished, or else a new one.
  std::shared_ptr<DraftFile> take_up(DraftFile::Setting setting, std::uint64_t place);
  /// The largest that somebody with this place in line may read, if any.
  std::shared_ptr<DraftFile> ahead_of(const Blob& blob, std::uint64_t place) const;

  bool is_empty() const { return drafts_.empty(); }
  void sweep(Duration elapsed);

 private:
  void discard(const std::shared_ptr<DraftFile>& draft);

  Worker& worker_;
  Duration expiry_;
  std::vector<std::shared_ptr<DraftFile>> drafts_;
};

}  // namespace artel

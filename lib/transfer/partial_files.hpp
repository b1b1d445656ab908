#pragma once

#include <memory>
#include <vector>

#include "lib/transfer/host.hpp"

namespace artel {

/// The partial files that matter beyond their own transfer: to be passed on, taken up again, or cleared of an unused
/// spare.
class PartialFiles {
 public:
  /// What nobody has taken up for `expiry` is removed.
  PartialFiles(TransferHost& host, Duration expiry) : host_(host), expiry_(expiry) {}

  /// For a writer: a partial file of this file that another has left unfinished, or else a new one.
  std::shared_ptr<PartialFile> take_up(const LocalFile& file, const FetchTerms& terms);
  /// The largest that somebody with this place in the relay chain may read, if any.
  std::shared_ptr<PartialFile> ahead_of(const Blob& blob, std::uint64_t place) const;

  void set_expiry(Duration expiry) { expiry_ = expiry; }
  bool is_empty() const { return partials_.empty(); }
  void sweep(Duration elapsed);
  void discard_all();

 private:
  void discard(const std::shared_ptr<PartialFile>& partial);

  TransferHost& host_;
  Duration expiry_;
  std::vector<std::shared_ptr<PartialFile>> partials_;
};

}  // namespace artel

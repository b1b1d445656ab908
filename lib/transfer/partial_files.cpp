#include "lib/transfer/partial_files.hpp"

#include <algorithm>

namespace artel {
namespace {

bool is_growing_into(const PartialFile& partial, const Blob& blob) {
  const Blob& own = partial.blob;
  return partial.state() == PartialFile::State::growing && partial.place > 0 && own.digest == blob.digest &&
         own.size == blob.size;
}

bool has_spare(const PartialFile& partial) {
  return partial.state() == PartialFile::State::whole && partial.terms.with_spare;
}

}  // namespace

std::shared_ptr<PartialFile> PartialFiles::take_up(const LocalFile& file, const FetchTerms& terms) {
  const auto left = std::ranges::find_if(partials_, [&](const std::shared_ptr<PartialFile>& partial) {
    return terms.place > 0 && !partial->has_writer && is_growing_into(*partial, file.blob);
  });
  std::shared_ptr<PartialFile> partial = left != partials_.end() ? *left : host_.partial_file(file, terms);
  if (left == partials_.end() && (terms.place > 0 || terms.with_spare)) partials_.push_back(partial);
  partial->has_writer = true;
  partial->place = terms.place;
  partial->wake_watchers();
  return partial;
}

std::shared_ptr<PartialFile> PartialFiles::ahead_of(const Blob& blob, std::uint64_t place) const {
  std::shared_ptr<PartialFile> largest;
  for (const std::shared_ptr<PartialFile>& partial : partials_) {
    if (!is_growing_into(*partial, blob) || partial->place >= place) continue;
    if (!largest || partial->size() > largest->size()) largest = partial;
  }
  return largest;
}

void PartialFiles::sweep(Duration elapsed) {
  std::erase_if(partials_, [&](const std::shared_ptr<PartialFile>& partial) {
    partial->idle += elapsed;
    partial->wake_watchers();
    const bool is_of_use = partial->state() == PartialFile::State::growing || has_spare(*partial);
    if (partial->has_writer || (is_of_use && partial->idle < expiry_)) return false;
    discard(partial);
    return true;
  });
}

void PartialFiles::discard_all() {
  for (const std::shared_ptr<PartialFile>& partial : std::exchange(partials_, {})) discard(partial);
}

void PartialFiles::discard(const std::shared_ptr<PartialFile>& partial) {
  // The job's reference is most often the last, and to close a large file that has been removed takes a while.
  host_.submit(
      [partial] {
        partial->drop();
        if (has_spare(*partial)) partial->remove_spare();
      },
      [] {});
}

}  // namespace artel

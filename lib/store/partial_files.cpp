#include "lib/store/partial_files.hpp"

#include <unistd.h>

#include <algorithm>

namespace artel {
namespace {

bool is_growing_into(const PartialFile& partial, const Blob& blob) {
  const Blob& own = partial.setting().blob;
  return partial.state() == PartialFile::State::growing && partial.place > 0 && own.digest == blob.digest &&
         own.size == blob.size;
}

bool has_spare(const PartialFile& partial) {
  return partial.state() == PartialFile::State::whole && partial.setting().spare;
}

}  // namespace

PartialFiles::~PartialFiles() {
  for (const std::shared_ptr<PartialFile>& partial : partials_) discard(partial);
}

std::shared_ptr<PartialFile> PartialFiles::take_up(PartialFile::Setting setting, std::uint64_t place) {
  setting.is_passed_on = place > 0;
  const auto left = std::ranges::find_if(partials_, [&](const std::shared_ptr<PartialFile>& partial) {
    return place > 0 && !partial->has_writer && is_growing_into(*partial, setting.blob);
  });
  std::shared_ptr<PartialFile> partial =
      left != partials_.end() ? *left : std::make_shared<PartialFile>(std::move(setting));
  if (left == partials_.end() && (place > 0 || partial->setting().spare)) partials_.push_back(partial);
  partial->has_writer = true;
  partial->place = place;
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

void PartialFiles::discard(const std::shared_ptr<PartialFile>& partial) {
  // The job's reference is most often the last, and to close a large file that has been removed takes a while.
  worker_.submit([partial] {
    partial->drop();
    if (has_spare(*partial)) ::unlink(partial->setting().spare->c_str());
  });
}

}  // namespace artel

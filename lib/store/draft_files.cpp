#include "lib/store/draft_files.hpp"

#include <unistd.h>

#include <algorithm>

namespace artel {
namespace {

bool is_growing_into(const DraftFile& draft, const Blob& blob) {
  const Blob& own = draft.setting().blob;
  return draft.state() == DraftFile::State::growing && draft.place > 0 && own.digest == blob.digest &&
         own.size == blob.size;
}

bool has_spare(const DraftFile& draft) { return draft.state() == DraftFile::State::whole && draft.setting().spare; }

}  // namespace

DraftFiles::~DraftFiles() {
  for (const std::shared_ptr<DraftFile>& draft : drafts_) discard(draft);
}

std::shared_ptr<DraftFile> DraftFiles::take_up(DraftFile::Setting setting, std::uint64_t place) {
  setting.is_passed_on = place > 0;
  const auto left = std::ranges::find_if(drafts_, [&](const std::shared_ptr<DraftFile>& draft) {
    return place > 0 && !draft->has_writer && is_growing_into(*draft, setting.blob);
  });
  std::shared_ptr<DraftFile> draft = left != drafts_.end() ? *left : std::make_shared<DraftFile>(std::move(setting));
  if (left == drafts_.end() && (place > 0 || draft->setting().spare)) drafts_.push_back(draft);
  draft->has_writer = true;
  draft->place = place;
  draft->wake_watchers();
  return draft;
}

std::shared_ptr<DraftFile> DraftFiles::ahead_of(const Blob& blob, std::uint64_t place) const {
  std::shared_ptr<DraftFile> largest;
  for (const std::shared_ptr<DraftFile>& draft : drafts_) {
    if (!is_growing_into(*draft, blob) || draft->place >= place) continue;
    if (!largest || draft->size() > largest->size()) largest = draft;
  }
  return largest;
}

void DraftFiles::sweep(Duration elapsed) {
  std::erase_if(drafts_, [&](const std::shared_ptr<DraftFile>& draft) {
    draft->idle += elapsed;
    draft->wake_watchers();
    const bool is_of_use = draft->state() == DraftFile::State::growing || has_spare(*draft);
    if (draft->has_writer || (is_of_use && draft->idle < expiry_)) return false;
    discard(draft);
    return true;
  });
}

void DraftFiles::discard(const std::shared_ptr<DraftFile>& draft) {
  // The job's reference is most often the last, and to close a large file that has been removed takes a while.
  worker_.submit([draft] {
    draft->drop();
    if (has_spare(*draft)) ::unlink(draft->setting().spare->c_str());
  });
}

}  // namespace artel

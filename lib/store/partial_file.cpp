#include "lib/store/partial_file.hpp"

#include <cerrno>

namespace artel {
namespace {

/// A spare is made only where the file would fit this many times.
constexpr std::uint64_t ample_room_factor = 4;

}  // namespace

void PartialFile::make_room() {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(setting_.folder, error);
  if (error || space.capacity == 0) return;
  if (space.free < setting_.blob.size - size_) {
    drop();
    fail_to("write in", setting_.folder, ENOSPC);
  }
  if (setting_.spare && !file_ && space.available / ample_room_factor >= setting_.blob.size) {
    try_on_spare([this] { spare_.emplace(partial_in(setting_.folder), setting_.blob.executable); });
  }
}

void PartialFile::append(std::string_view bytes) {
  try {
    write(bytes);
    size_ += bytes.size();
    if (size_ == setting_.blob.size) finish();
  } catch (const Error&) {
    drop();
    throw;
  }
}

void PartialFile::drop() {
  if (state_ == State::growing) state_ = State::dropped;
  file_.reset();
  spare_.reset();
}

void PartialFile::wake_watchers() {
  std::erase_if(watchers_, [](const auto& wake) { return !wake(); });
}

void PartialFile::write(std::string_view bytes) {
  if (!file_) {
    const std::filesystem::path path = partial_in(setting_.folder);
    file_.emplace(path, !setting_.is_for_store && setting_.blob.executable);
    if (setting_.is_passed_on) reader_.emplace(path);
  }
  file_->write(bytes);
  hasher_.add(bytes);  // Quicker for the write having fetched them into the cache.
  if (spare_) try_on_spare([&] { spare_->write(bytes); });
}

void PartialFile::finish() {
  if (hasher_.digest() == setting_.blob.digest) {
    // A copy that came in meanwhile may have been synced already, which this one has not.
    std::error_code ignored;
    const bool is_there = setting_.is_for_store && std::filesystem::exists(setting_.destination, ignored);
    if (!is_there) file_->keep_as(setting_.destination);
    if (spare_) try_on_spare([this] { spare_->keep_as(*setting_.spare); });
    state_ = State::whole;
  }
  drop();
}

/// Without a spare, the file is only copied later.
void PartialFile::try_on_spare(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error&) {
    spare_.reset();
  }
}

}  // namespace artel

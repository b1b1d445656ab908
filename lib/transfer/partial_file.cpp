#include "lib/transfer/partial_file.hpp"

#include "lib/base/error.hpp"

namespace artel {

void PartialFile::begin() try { go_on_from(open()); } catch (const Error&) {
  end(false);
  throw;
}

void PartialFile::append(const bulk::Chunk& chunk) try {
  write(chunk.bytes);
  go_on_from(size_ + chunk.size);
} catch (const Error&) {
  end(false);
  throw;
}

void PartialFile::go_on_from(std::uint64_t offset) {
  const Stretch wanted = next_wanted(offset);
  passed_over_ += wanted.from - offset;
  wanted_until_ = wanted.until;
  size_ = wanted.from;
  if (size_ < blob.size) return;
  if (keep()) state_ = State::whole;
  end(false);
}

void PartialFile::end(bool is_cut_short) {
  const bool was_growing = state_ == State::growing;
  if (was_growing) state_ = State::dropped;
  close(is_cut_short && was_growing);
}

void PartialFile::wake_watchers() {
  std::erase_if(watchers_, [](const auto& wake) { return !wake(); });
}

}  // namespace artel

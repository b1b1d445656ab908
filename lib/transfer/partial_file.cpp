#include "lib/transfer/partial_file.hpp"

#include "lib/base/error.hpp"

namespace artel {

void PartialFile::append(const bulk::Chunk& chunk) {
  try {
    write(chunk.bytes);
    size_ += chunk.size;
    if (size_ < blob.size) return;
    if (keep()) state_ = State::whole;
    drop();
  } catch (const Error&) {
    drop();
    throw;
  }
}

void PartialFile::drop() {
  if (state_ == State::growing) state_ = State::dropped;
  close();
}

void PartialFile::wake_watchers() {
  std::erase_if(watchers_, [](const auto& wake) { return !wake(); });
}

}  // namespace artel

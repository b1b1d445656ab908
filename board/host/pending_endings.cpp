#include "board/host/pending_endings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "board/host/sql.hpp"
#include "lib/net/bytes.hpp"
#include "lib/wire/codec.hpp"

namespace artel {
namespace {

constexpr std::uint8_t slot_version = 1;  // Zero marks a free slot.
constexpr std::size_t slot_bytes = 128;
constexpr std::size_t slots_reserved = 1024;

off_t offset_of_slot(std::size_t slot) { return static_cast<off_t>(slot * slot_bytes); }

}  // namespace

PendingEndings::PendingEndings(const std::filesystem::path& file)
    : file_(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  // If the disk is full already, `add` finds that out.
  ::posix_fallocate(file_.get(), 0, offset_of_slot(slots_reserved));
  std::string slot(slot_bytes, '\0');
  while (::pread(file_.get(), slot.data(), slot_bytes, offset_of_slot(slots_used_)) == std::ssize(slot)) {
    ByteReader reader(slot);
    if (reader.number<std::uint8_t>() != slot_version) break;
    ++slots_used_;
    const TaskId task{reader.number<std::uint64_t>()};
    decodes([&] { endings_.emplace(task, decode_ending(reader.text())); });  // A torn write was never acknowledged.
  }
}

bool PendingEndings::add(TaskId task, const Ending& ending) {
  endings_[task] = ending;
  const std::string direct = encode(Ending{.state = ending.state, .reason = ending.reason, .elapsed = ending.elapsed});
  std::string slot = ByteWriter().number(slot_version).number(static_cast<std::uint64_t>(task)).text(direct).take();
  if (slot.size() > slot_bytes) return false;
  slot.resize(slot_bytes);
  if (!write_slots(slots_used_, slot)) return false;
  ++slots_used_;
  return true;
}

void PendingEndings::clear() {
  endings_.clear();
  // One that stays does no harm: a task's first ending is final.
  if (slots_used_ > 0 && write_slots(0, std::string(slots_used_ * slot_bytes, '\0'))) slots_used_ = 0;
}

bool PendingEndings::write_slots(std::size_t first, const std::string& bytes) const {
  return ::pwrite(file_.get(), bytes.data(), bytes.size(), offset_of_slot(first)) == std::ssize(bytes) &&
         ::fdatasync(file_.get()) == 0;
}

}  // namespace artel

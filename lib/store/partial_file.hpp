#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "lib/store/digest.hpp"
#include "lib/store/files.hpp"

namespace artel {

/// A file on its way in. It may outlast the transfer that began it, and others may read it as it grows.
class PartialFile {
 public:
  struct Setting {
    Blob blob;
    std::filesystem::path folder;  // To write in.
    std::filesystem::path destination;
    bool is_for_store = false;
    bool is_passed_on = false;
    std::optional<std::filesystem::path> spare;  // Where a second copy goes, if the disk has ample room.
  };

  enum class State : std::uint8_t { growing, whole, dropped };

  explicit PartialFile(Setting setting) : setting_(std::move(setting)) {}

  const Setting& setting() const { return setting_; }
  State state() const { return state_; }
  /// The bytes that can be read.
  std::uint64_t size() const { return size_; }

  // On the worker. A write throws DiskFull or Error, and drops the partial file.

  /// Refuses at once what cannot fit, rather than fill the disk to find out.
  void make_room();
  /// With its last bytes, the partial file moves to its destination if it matches its digest, and is dropped if not.
  void append(std::string_view bytes);
  std::string read(std::uint64_t offset, std::size_t count) const { return reader_->read_at(offset, count); }
  /// Does nothing to one that is whole.
  void drop();

  // On the loop.

  /// `wake` is called after each change, until it returns false.
  void watch(std::function<bool()> wake) { watchers_.push_back(std::move(wake)); }
  void wake_watchers();

  /// Its place in the relay chain, or zero if it is not passed on. Only those with a later place may read it, so no
  /// partial file ever waits for itself.
  std::uint64_t place = 0;
  bool has_writer = true;
  Duration idle{};  // Since it last grew.

 private:
  void write(std::string_view bytes);
  void finish();
  void try_on_spare(const std::function<void()>& action);

  Setting setting_;
  std::atomic<State> state_ = State::growing;
  std::atomic<std::uint64_t> size_ = 0;
  std::vector<std::function<bool()>> watchers_;

  std::optional<NewFile> file_;
  std::optional<NewFile> spare_;
  std::optional<FileReader> reader_;
  Hasher hasher_;
};

}  // namespace artel

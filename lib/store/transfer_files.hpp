#pragma once

#include <filesystem>

#include "lib/store/verified_reader.hpp"
#include "lib/transfer/host.hpp"

// The two ends of a transfer, on a disk.
namespace artel {

class WholeFileOnDisk final : public WholeFile {
 public:
  WholeFileOnDisk(const Blob& blob, std::filesystem::path path, VerifiedReader::Owner owner)
      : blob_(blob), path_(std::move(path)), owner_(owner) {}

  std::uint64_t open() override { return reader_.emplace(open_blob(path_)).size(); }
  std::optional<std::string> read(std::uint64_t offset, std::size_t count) const override;
  std::optional<std::string> verify_slice() override;
  bool renew() override;
  void close() override;

 private:
  Blob blob_;
  std::filesystem::path path_;
  VerifiedReader::Owner owner_;
  std::optional<FileReader> reader_;
  std::optional<VerifiedReader> verifier_;
};

class PartialFileOnDisk final : public PartialFile {
 public:
  struct Paths {
    std::filesystem::path folder;  // To write in.
    std::filesystem::path destination;
    std::filesystem::path spare;  // Where a second copy goes, if the terms ask for one and the disk has ample room.
  };

  PartialFileOnDisk(const LocalFile& file, const FetchTerms& terms, Paths paths)
      : PartialFile(file.blob, terms), paths_(std::move(paths)), is_for_store_(file.is_in_store()) {}

  void make_room() override;
  std::optional<std::string> read(std::uint64_t offset, std::size_t count) const override;
  void remove_spare() override;

 private:
  void write(std::string_view bytes) override;
  bool keep() override;
  void close() override;
  void try_on_spare(const std::function<void()>& action);

  Paths paths_;
  bool is_for_store_;
  std::optional<NewFile> file_;
  std::optional<NewFile> spare_;
  std::optional<FileReader> reader_;
  Hasher hasher_;
};

}  // namespace artel

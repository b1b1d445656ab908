#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lib/client/connection.hpp"
#include "lib/store/directory.hpp"

namespace artel {

/// A file on its way between this machine and the boards.
struct FileTransfer {
  Blob blob;
  std::filesystem::path file;
  std::string name;                                 // For error messages.
  std::shared_ptr<const DirectoryListing> listing;  // If a directory is to be sent.
};

// Both move several files at a time, verify them, and go on after a cut from where they were. They throw as
// Connection::ask does.

/// To every board that answers. The connection turns to one that has got them all.
void upload(Connection& connection, const std::vector<FileTransfer>& transfer);

/// A file that every board lacks or found damaged is left absent, so that it does not hold up the rest.
/// If it is cut short, what has come waits in `folder` for the next call.
void download(Connection& connection, const std::vector<FileTransfer>& transfer,
              const std::filesystem::path& folder = {});

/// A directory comes as one file, which this removes.
void unpack_download(const std::filesystem::path& pack, const std::filesystem::path& directory);

}  // namespace artel

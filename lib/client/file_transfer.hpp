#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lib/client/connection.hpp"

namespace artel {

/// A file on its way between this machine and the boards.
struct FileTransfer {
  Blob blob;
  std::filesystem::path file;
  std::string name;  // For error messages.
};

// Both move several files at a time, verify them, and try again after a cut. They throw as Connection::ask does.

/// To every board that answers. The connection turns to one that has got them all.
void upload(Connection& connection, const std::vector<FileTransfer>& transfer);

/// A file that every board lacks or found damaged is left absent, so that it does not hold up the rest.
void download(Connection& connection, const std::vector<FileTransfer>& transfer);

}  // namespace artel

#pragma once

#include <filesystem>
#include <memory>

#include "lib/store/store.hpp"
#include "lib/transfer/host.hpp"

// What a transfer reads, on a disk. None of these functions touches a file.
namespace artel {

/// A file or a tree.
std::unique_ptr<WholeFile> stored_file(const Store& store, const Blob& blob);

std::unique_ptr<WholeFile> users_file(const std::filesystem::path& path, const Blob& blob);
/// The listing of a tree must have its digests.
std::unique_ptr<WholeFile> users_directory(std::shared_ptr<const DirectoryListing> listing, const Blob& blob);

}  // namespace artel

#pragma once

#include <filesystem>
#include <memory>

#include "lib/store/store.hpp"
#include "lib/transfer/partial_file.hpp"

// What a transfer writes, on a disk. Neither function touches a file.
namespace artel {

/// A tree goes in file by file. The store must outlive the result.
std::shared_ptr<PartialFile> arriving_in(const Store& store, const Blob& blob, const FetchTerms& terms);

/// A tree is written as its stream. With `unfinished`, a later transfer can go on from what this one has written there.
std::shared_ptr<PartialFile> arriving_at(const std::filesystem::path& file, const Blob& blob,
                                         const std::filesystem::path& unfinished);

}  // namespace artel

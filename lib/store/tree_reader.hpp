#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "lib/store/directory.hpp"
#include "lib/store/files.hpp"

namespace artel {

/// Reads a tree's stream out of its separate files. It does not verify them.
class TreeReader {
 public:
  /// By a file's place in the index.
  using Locator = std::function<std::filesystem::path(std::size_t)>;

  TreeReader(std::shared_ptr<const TreeIndex> index, Locator locate)
      : index_(std::move(index)), locate_(std::move(locate)) {}

  const TreeIndex& index() const { return *index_; }
  std::filesystem::path path_of(std::size_t file) const { return locate_(file); }

  /// Exactly so many bytes, all within the stream. Throws Error.
  std::string read_at(std::uint64_t offset, std::size_t count) const;

 private:
  std::shared_ptr<const TreeIndex> index_;
  Locator locate_;
  mutable std::optional<FileReader> open_;
  mutable std::size_t open_file_ = 0;
};

}  // namespace artel

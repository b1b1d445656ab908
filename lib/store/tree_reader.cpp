#include "lib/store/tree_reader.hpp"

#include <algorithm>

namespace artel {

std::string TreeReader::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes = offset < index_->bytes.size() ? index_->bytes.substr(offset, count) : std::string();
  while (bytes.size() < count) {
    const std::uint64_t position = offset + bytes.size();
    const std::size_t number = index_->file_at(position);
    const TreeIndex::File& file = index_->files.at(number);
    if (!open_ || open_file_ != number) open_.emplace(locate_(number));
    open_file_ = number;
    std::string part =
        open_->read_at(position - file.offset, std::min<std::uint64_t>(count - bytes.size(), file.end() - position));
    bytes.empty() ? bytes = std::move(part) : bytes += part;
  }
  return bytes;
}

}  // namespace artel

#include "agent/collections.hpp"

#include <ranges>
#include <unordered_set>

namespace artel {

void Collections::on_collect(const Address& board, Collect request) {
  std::erase_if(request.files, [this](const Blob& file) { return !node_.stored.contains(file.digest); });
  if (request.files.empty()) return;
  if (!request.upload) return node_.effects.send(board, std::move(request));

  const auto digests = std::views::values(uploads_);
  std::unordered_set<Digest> under_way(digests.begin(), digests.end());
  for (const Blob& file : request.files) {
    if (!under_way.insert(file.digest).second) continue;
    const TransferId transfer = node_.effects.new_transfer();
    uploads_[transfer] = file.digest;
    node_.effects.emit(Upload{transfer, file, board});
  }
}

}  // namespace artel

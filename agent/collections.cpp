#include "agent/collections.hpp"

#include <unordered_set>

namespace artel {

void Collections::on_collect(const Address& board, Collect request) {
  std::erase_if(request.files, [this](const Blob& file) { return !node_.stored.contains(file.digest); });
  if (request.files.empty()) return;
  if (!request.upload) return node_.effects.send(board, std::move(request));

  std::unordered_set<Digest> under_way;
  for (const auto& [transfer, upload] : uploads_) under_way.insert(upload.blob.digest);
  for (const Blob& file : request.files) {
    if (!under_way.insert(file.digest).second) continue;
    const TransferId transfer = node_.effects.new_transfer();
    node_.effects.emit(uploads_[transfer] = {transfer, file, board});
  }
}

void Collections::on_transferred(const Transferred& transferred) {
  const auto upload = uploads_.extract(transferred.transfer);
  if (upload && transferred.outcome != TransferOutcome::done)
    node_.effects.send(upload.mapped().to, Collect{.files = {upload.mapped().blob}, .has_failed = true});
}

}  // namespace artel

#include "agent/remains_upload.hpp"

namespace artel {

void RemainsUpload::advance() {
  for (const CostlyFile& file : std::exchange(node_.remains, {})) {
    const TransferId transfer = node_.effects.new_transfer();
    const Address board = node_.boards.speaker_for(file.home);
    uploads_[transfer] = {board, {file.task, {file.blob.digest}}};
    node_.effects.emit(Upload{transfer, file.blob, board});
  }
}

/// One that has failed is not tried again, since a user can still collect it from here.
void RemainsUpload::on_transferred(const Transferred& transferred) {
  const auto upload = uploads_.extract(transferred.transfer);
  if (upload && transferred.outcome == TransferOutcome::done)
    node_.effects.send(upload.mapped().first, std::move(upload.mapped().second));
}

}  // namespace artel

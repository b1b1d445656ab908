#include "agent/community/files/reposting.hpp"

namespace artel {

void Reposting::on_asked(ListCursor board_has) {
  // Repeats must not keep each other going.
  if (std::exchange(answered_, board_has) == board_has) return;
  // The steward goes first, so that the graph is uploaded once.
  if (!replica_.is_steward() && beats_asked_ < replica_.clock.timing.patience) return;
  std::vector<Blob> shipped;
  for (const File& file : replica_.view.task().files) {
    if (file.shipped) shipped.push_back(*file.shipped);
  }
  Part<Blob> files = next_part(shipped, index_of(replica_.task), board_has, part_bytes_);
  peers_.send(board_seat, Repost{replica_.me, replica_.posting, std::move(files), replica_.time()});
}

void Reposting::on_beat() {
  if (std::exchange(answered_, std::nullopt)) ++beats_asked_;
}

}  // namespace artel

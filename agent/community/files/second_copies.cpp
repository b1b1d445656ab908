#include "agent/community/files/second_copies.hpp"

#include <algorithm>

#include "agent/community/tuning.hpp"
#include "agent/node/link_meter.hpp"

namespace artel {
namespace {

Duration exposure_of(const View& view, FileId file) {
  const std::optional<SubtaskId>& maker = view.task().files[file].maker;
  const Blob* content = view.lineage().content(file);
  if (!maker || content == nullptr || view.holdings().is_parked(content->digest)) return 0s;
  return view.lineage().standing(*maker)->exposure;
}

bool is_small_and_wanted(const View& view, FileId file) {
  return exposure_of(view, file) > 0s && view.lineage().is_wanted(file) &&
         view.lineage().content(file)->size <= inline_file_bytes_max;
}

}  // namespace

Duration exposure_after(const View& view, SubtaskId subtask, Duration run_time) {
  Duration behind{};
  for (const FileId input : view.graph()[subtask].inputs) {
    const Duration exposure = exposure_of(view, input);
    if (exposure <= behind || deserves_second_copy(view, input)) continue;
    if (view.holdings().live_holders(view.lineage().content(input)->digest).size() < 2) behind = exposure;
  }
  return behind + run_time;
}

bool deserves_second_copy(const View& view, FileId file) {
  const Duration exposure = exposure_of(view, file);
  if (exposure <= copy_overhead || !view.lineage().is_wanted(file)) return false;
  const Offer& maker = view.roster()[view.lineage().standing(*view.task().files[file].maker).author].offer;
  const Duration copying = transfer_time(view.lineage().content(file)->size, maker, maker);
  return exposure > copy_overhead + (has_slow_link(maker) ? slow_link_price : 1) * copying;
}

std::optional<SeatId> second_holder_for(const View& view, FileId file, bool has_outlived_a_member) {
  const std::span<const Member* const> live = view.roster().live();
  // A result is on its way to the board.
  if (live.size() < 2 || view.graph().is_result(file)) return std::nullopt;
  if (!deserves_second_copy(view, file) && !(has_outlived_a_member && is_small_and_wanted(view, file)))
    return std::nullopt;
  const std::vector<SeatId> holders = view.holdings().live_holders(view.lineage().content(file)->digest);
  if (holders.size() != 1) return std::nullopt;

  const bool read_elsewhere = std::ranges::any_of(view.graph().readers(file), [&](SubtaskId reader) {
    const Ownership& ownership = view.claims()[reader];
    if (ownership.owner == holders.front() || !view.roster().is_live(ownership.owner)) return false;
    // One that has begun has the file, though in a crowd it may not have said so.
    return ownership.use != ClaimUse::fresh ||
           (view.placement(reader).seat == ownership.owner && view.lineage().is_needed(reader));
  });
  if (read_elsewhere) return std::nullopt;
  const double least_rate = view.roster()[holders.front()].offer.bytes_per_second / slow_link_price;
  for (std::size_t step = 1; step < live.size(); ++step) {
    const Member* member = live[(view.roster().rank_of(holders.front()) + step) % live.size()];
    if (member->offer.bytes_per_second >= least_rate) return member->seat;
  }
  return std::nullopt;
}

void note_costly_files(const Replica& replica, Node& node) {
  const View& view = replica.view;
  const Offer own = node.offer(1);
  for (const FileId id : view.task().files.ids()) {
    const std::optional<SubtaskId>& maker = view.task().files[id].maker;
    const Blob* content = view.lineage().content(id);
    if (!maker || content == nullptr || view.graph().is_result(id) || view.graph()[*maker].round != Round{}) continue;
    const SignedReceipt made = view.lineage().standing(*maker);
    const Duration time = std::max(made->duration, made->exposure);
    if (time < costly_time_min || time < transfer_time(content->size, own, own)) continue;
    const bool is_anothers = made.author != replica.me && view.roster().is_live(made.author);
    if (!is_anothers && made->cache_key && node.stored.contains(content->digest))
      node.costly[content->digest] = {*content, replica.task, replica.posting.home, time};
  }
  if (node.costly.size() <= kept_files_max) return;
  for (const CostlyFile& file : costliest_of(std::exchange(node.costly, {}), kept_files_max))
    node.costly[file.blob.digest] = file;
}

}  // namespace artel

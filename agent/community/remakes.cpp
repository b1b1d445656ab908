#include "agent/community/remakes.hpp"

#include <algorithm>

namespace artel {
namespace {

/// It is a second run of a subtask, so the gain must be beyond doubt.
constexpr double link_factor_min = 8;
constexpr int gain_factor_min = 2;
constexpr Duration gain_min = 2s;

bool is_awaited_elsewhere(const Replica& replica, FileId file) {
  const View& view = replica.view;
  return std::ranges::any_of(view.graph().readers(file), [&](SubtaskId reader) {
    if (view.graph().is_junction(reader)) return view.lineage().will_be_read(file);
    return view.lineage().is_needed(reader) && view.awaits_start(reader) && view.claims()[reader].owner != replica.me;
  });
}

}  // namespace

std::vector<FileId> files_quicker_to_remake(const Replica& replica) {
  const View& view = replica.view;
  const std::optional<double> rate = replica.node.link.send_rate();
  if (!rate) return {};
  std::vector<FileId> files;
  for (const FileId file : view.task().files.ids()) {
    const std::optional<SubtaskId>& maker = view.task().files[file].maker;
    const Blob* content = view.lineage().content(file);
    if (!maker || content == nullptr || !view.lineage().will_be_read(file) || !view.task().rule_of(*maker).backup)
      continue;
    const SignedReceipt made = view.lineage().standing(*maker);
    const Duration sending = from_seconds(static_cast<double>(content->size) / *rate);
    // One that has been made here again is served after all, or there might be no end to it.
    if (std::ranges::count(view.lineage().receipts(*maker), replica.me, &SignedReceipt::author) > 1) continue;
    if (made.is_precedent() || sending < gain_min + (gain_factor_min * made->exposure) ||
        view.holdings().is_parked(content->digest))
      continue;
    if (view.holdings().live_holders(content->digest) != std::vector{replica.me} ||
        !is_awaited_elsewhere(replica, file))
      continue;
    const auto could_remake = [&](const Member* member) {
      return member->offer.bytes_per_second > link_factor_min * *rate && view.exclusions().fits(member->seat, *maker);
    };
    if (std::ranges::any_of(view.roster().live(), could_remake)) files.push_back(file);
  }
  return files;
}

}  // namespace artel

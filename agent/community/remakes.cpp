#include "agent/community/remakes.hpp"

#include <algorithm>
#include <set>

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

std::optional<Duration> time_to_remake(const View& view, FileId file, SeatId holder, double rate) {
  const std::optional<SubtaskId>& maker = view.task().files[file].maker;
  const Blob* content = view.lineage().content(file);
  if (!maker || content == nullptr || !view.task().rule_of(*maker).backup) return std::nullopt;
  const SignedReceipt made = view.lineage().standing(*maker);
  const Duration sending = from_seconds(static_cast<double>(content->size) / rate);
  if (made.is_precedent() || sending < gain_min + (gain_factor_min * made->exposure)) return std::nullopt;
  // One that has been made there again is served after all, or there might be no end to it.
  if (std::ranges::count(view.lineage().receipts(*maker), holder, &SignedReceipt::author) > 1) return std::nullopt;
  if (view.holdings().is_parked(content->digest) ||
      view.holdings().live_holders(content->digest) != std::vector{holder})
    return std::nullopt;
  const bool has_a_maker = std::ranges::any_of(view.roster().live(), [&](const Member* member) {
    return member->offer.bytes_per_second > link_factor_min * rate && view.exclusions().fits(member->seat, *maker);
  });
  return has_a_maker ? std::optional(made->exposure) : std::nullopt;
}

std::vector<FileId> files_quicker_to_remake(const Replica& replica) {
  const View& view = replica.view;
  const std::optional<double> rate = replica.node.link.send_rate();
  if (!rate) return {};
  const auto is_quicker = [&](FileId file) { return time_to_remake(view, file, replica.me, *rate).has_value(); };

  std::set<FileId> files;
  std::vector<FileId> open;
  for (const FileId file : view.task().files.ids()) {
    if (view.lineage().will_be_read(file) && is_quicker(file) && is_awaited_elsewhere(replica, file))
      open.push_back(file);
  }
  // What it was made from goes too, or that would draw its maker back to us.
  while (!open.empty()) {
    const FileId file = open.back();
    open.pop_back();
    if (files.insert(file).second)
      std::ranges::copy_if(view.graph()[*view.task().files[file].maker].inputs, std::back_inserter(open), is_quicker);
  }
  return {files.begin(), files.end()};
}

}  // namespace artel

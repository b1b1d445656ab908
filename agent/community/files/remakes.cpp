#include "agent/community/files/remakes.hpp"

#include <algorithm>
#include <map>

#include "agent/community/tuning.hpp"

namespace artel {
namespace {

/// Keeps the weighing cheap, for the planner does it for every file.
constexpr std::size_t subtasks_weighed_max = 256;

/// A member's slow link, in the direction that a file would cross it.
struct Bottleneck {
  SeatId seat{};
  bool is_inbound = false;
  double rate = 0;

  Duration time_for(std::uint64_t bytes) const { return from_seconds(static_cast<double>(bytes) / rate); }
};

struct Remake {
  std::vector<Digest> digests;  // The file's, and those of its ancestors that would have to cross as well.
  Duration time{};
};

bool must_cross(const View& view, const Digest& digest, const Bottleneck& link) {
  if (link.is_inbound) return !view.holdings().holds(link.seat, digest);
  return !view.holdings().is_parked(digest) &&
         std::ranges::all_of(view.holdings().live_holders(digest), [&](SeatId holder) { return holder == link.seat; });
}

bool has_a_maker_beyond(const View& view, SubtaskId maker, const Bottleneck& link) {
  return std::ranges::any_of(view.roster().live(), [&](const Member* member) {
    const bool is_beyond =
        link.is_inbound ? member->seat == link.seat : is_far_slower_link(link.rate, member->offer.bytes_per_second);
    return is_beyond && view.exclusions().fits(member->seat, maker);
  });
}

bool can_be_remade(const View& view, FileId file, const Bottleneck& link) {
  const std::optional<SubtaskId>& maker = view.task().files[file].maker;
  if (!maker || !view.graph().is_command(*maker) || !view.task().rule_of(*maker).backup) return false;
  if (view.lineage().standing(*maker).is_cached_run() || view.lineage().is_pinned(*maker) ||
      view.holdings().is_parked(view.lineage().content(file)->digest))
    return false;
  // What has been made on the wrong side three times is sent after all, or there might be no end to it.
  const auto is_on_the_wrong_side = [&](const SignedReceipt& made) {
    return made.is_success() && (made.author == link.seat) != link.is_inbound;
  };
  if (std::ranges::count_if(view.lineage().receipts(*maker), is_on_the_wrong_side) > 2) return false;
  return has_a_maker_beyond(view, *maker, link);
}

/// A second run may write other bytes, and so void the runs that have read the first. None if they are too many.
std::optional<Duration> time_at_stake(const View& view, const std::set<SubtaskId>& makers) {
  std::set<SubtaskId> seen = makers;
  Duration longest{};
  Duration total{};
  for (std::vector<SubtaskId> open(makers.begin(), makers.end()); !open.empty();) {
    if (seen.size() > subtasks_weighed_max) return std::nullopt;
    const SubtaskId parent = open.back();
    open.pop_back();
    view.graph().for_each_child(parent, [&](SubtaskId child) {
      const SignedReceipt made = view.lineage().standing(child);
      const std::vector<OpenRun> runs = view.runs_on(Liveness::alive, child);
      if ((!made && runs.empty() && view.graph().is_command(child)) || !seen.insert(child).second) return;
      Duration spent = made ? made->duration : 0s;
      for (const OpenRun& run : runs) spent = std::max(spent, view.latest_time() - run.since);
      longest = std::max(longest, spent);
      total += spent;
      open.push_back(child);
    });
  }
  return std::max(longest, total / std::ssize(view.roster().live()));
}

/// None unless it is far quicker than to bring so many bytes of the file across.
std::optional<Remake> weigh_remake(const View& view, FileId file, std::uint64_t bytes, const Bottleneck& link) {
  if (link.rate >= slow_link_rate) return std::nullopt;
  const Duration allowed = (link.time_for(bytes) - gain_min) / gain_factor_min;
  if (allowed <= 0s || !must_cross(view, view.lineage().content(file)->digest, link) ||
      !can_be_remade(view, file, link))
    return std::nullopt;

  Remake remake;
  std::set<SubtaskId> makers;
  for (std::vector<FileId> open{file}; !open.empty();) {
    const FileId next = open.back();
    open.pop_back();
    remake.digests.push_back(view.lineage().content(next)->digest);
    const SubtaskId maker = *view.task().files[next].maker;
    if (!makers.insert(maker).second) continue;
    remake.time += view.lineage().standing(maker)->duration;
    for (const FileId input : view.lineage().inputs_of(maker)) {
      const Blob& content = *view.lineage().content(input);
      if (!must_cross(view, content.digest, link)) continue;
      const bool is_lost = !view.holdings().is_available(content.digest);
      if ((is_lost || link.time_for(content.size) > gain_min) && can_be_remade(view, input, link)) {
        open.push_back(input);
      } else if (is_lost) {
        return std::nullopt;
      } else {
        remake.time += link.time_for(content.size);
      }
    }
    if (remake.time > allowed || makers.size() > subtasks_weighed_max) return std::nullopt;
  }
  const std::optional<Duration> at_stake = time_at_stake(view, makers);
  return at_stake && remake.time + *at_stake <= allowed ? std::optional(remake) : std::nullopt;
}

struct Waiting {
  bool here = false;
  bool elsewhere = false;
};

Waiting who_waits_for(const Replica& replica, FileId file) {
  const View& view = replica.view;
  Waiting waiting;
  for (const SubtaskId reader : view.graph().readers(file)) {
    if (view.graph().is_junction(reader)) {
      waiting.elsewhere = true;
    } else if (view.lineage().is_needed(reader) && view.awaits_start(reader)) {
      (view.claims()[reader].owner == replica.me ? waiting.here : waiting.elsewhere) = true;
    }
  }
  return waiting;
}

}  // namespace

std::optional<Duration> time_to_remake(const View& view, FileId file, const Member& member) {
  const Blob& content = *view.lineage().content(file);
  const Bottleneck link{member.seat, !view.holdings().holds(member.seat, content.digest),
                        member.offer.bytes_per_second};
  if (link.is_inbound && view.graph().readers(file).size() != 1) return std::nullopt;
  const std::optional<Remake> remake = weigh_remake(view, file, content.size, link);
  if (!remake) return std::nullopt;
  return remake->time + (link.is_inbound ? LinkSample::telling_time : 0s);  // The fetch is tried first.
}

bool has_withheld_outputs(const View& view, SubtaskId subtask, const Member& member) {
  const SignedReceipt made = view.lineage().standing(subtask);
  return has_slow_link(member.offer) && made.is_success() && made.author == member.seat &&
         has_a_maker_beyond(view, subtask, {member.seat, false, member.offer.bytes_per_second});
}

void Remakes::on_beat() {
  const View& view = replica_.view;
  const std::optional<double> rate = link_.send_rate();
  // The plan that follows has to know of our link.
  if (!rate || !has_slow_link(replica_.self().offer)) return;
  std::vector<FileId> awaited;
  std::uint64_t bytes_awaited = 0;
  for (const FileId file : view.task().files.ids()) {
    const Blob* content = view.lineage().content(file);
    if (content == nullptr || !view.lineage().will_be_read(file)) continue;
    if (!view.holdings().holds(replica_.me, content->digest) || !who_waits_for(replica_, file).elsewhere) continue;
    if (!must_cross(view, content->digest, {replica_.me, false, *rate})) continue;
    awaited.push_back(file);
    bytes_awaited += content->size;
  }
  // They would take turns on our link, whereas the others make several at once.
  std::uint64_t cores = 0;
  for (const Member* member : view.roster().live()) {
    if (member->seat != replica_.me) cores += std::max(member->offer.resources.cores, 1U);
  }
  std::vector<Digest> digests;
  for (const FileId file : awaited) {
    const std::uint64_t bytes = std::min(bytes_awaited, cores * view.lineage().content(file)->size);
    if (const auto remake = weigh_remake(view, file, bytes, {replica_.me, false, *rate}))
      digests.insert(digests.end(), remake->digests.begin(), remake->digests.end());
  }
  withhold(digests);
}

void Remakes::on_slow_fetch(FileId file, std::uint64_t bytes_left, double rate) {
  const View& view = replica_.view;
  // Our link must have been made known, for a plan may rather move the reader.
  if (!has_slow_link(replica_.self().offer)) return;
  const Waiting waiting = who_waits_for(replica_, file);
  if (view.lineage().content(file) == nullptr || !waiting.here || waiting.elsewhere) return;
  const std::optional<Remake> remake = weigh_remake(view, file, bytes_left, {replica_.me, true, rate});
  if (!remake) return;

  std::map<SeatId, std::vector<Digest>> by_holder;
  for (const Digest& digest : remake->digests) {
    for (const SeatId holder : view.holdings().live_holders(digest)) by_holder[holder].push_back(digest);
  }
  for (auto& [holder, digests] : by_holder) peers_.send(holder, Withhold{replica_.task, holder, std::move(digests)});
}

void Remakes::withhold(std::span<const Digest> digests) {
  std::vector<Digest> announced;
  for (const Digest& digest : digests) {
    if (replica_.view.holdings().holds(replica_.me, digest) && withheld_.insert(digest).second)
      announced.push_back(digest);
  }
  replica_.write_holdings(announced, false);
  if (!announced.empty()) replica_.push_to(replica_.view.roster().steward());
}

}  // namespace artel

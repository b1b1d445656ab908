#include "agent/community/files/fetcher.hpp"

#include <algorithm>
#include <limits>

#include "agent/community/files/second_copies.hpp"
#include "agent/community/tuning.hpp"

namespace artel {

void Fetcher::reconsider(SubtaskId subtask) {
  const View& view = replica_.view;
  for (const FileId output : view.graph()[subtask].outputs) consider(output);
}

void Fetcher::announce(FileId file) {
  const Blob* content = replica_.view.lineage().content(file);
  if (content == nullptr || !node_.stored.contains(content->digest)) return;
  if (is_worth_announcing(*content)) unannounced_.push_back(content->digest);
}

/// Every entry costs every member, so a small copy may go unsaid while only other members have the file.
bool Fetcher::is_worth_announcing(const Blob& blob) const {
  const Holdings& holdings = replica_.view.holdings();
  if (holdings.holds(replica_.me, blob.digest) || remakes_.is_withheld(blob.digest)) return false;
  return replica_.protocol().announces_every_copy || blob.size > inline_file_bytes_max ||
         holdings.is_parked(blob.digest) || !holdings.is_available(blob.digest);
}

/// A transfer that is large or slow enough to show on a timeline has an entry to itself.
void Fetcher::announce(const Arrival& arrival) {
  const Duration took = replica_.clock.now - arrival.since;
  if (!arrival.source || (arrival.size <= inline_file_bytes_max && took < bulky_time)) {
    return small_arrivals_.push_back({arrival.digest, arrival.size});
  }
  replica_.write(Holds{
      .digests = {arrival.digest}, .fetch_ms = static_cast<std::uint32_t>(took / 1ms) + 1, .source = *arrival.source});
}

void Fetcher::announce_small_arrivals() {
  for (const Blob& blob : std::exchange(small_arrivals_, {})) {
    if (node_.stored.contains(blob.digest) && is_worth_announcing(blob)) unannounced_.push_back(blob.digest);
  }
}

void Fetcher::store_inline(InlineFile inline_file) {
  if (node_.disk_full || node_.stored.contains(inline_file.digest)) return;
  const TransferId transfer = node_.effects.new_transfer();
  arrivals_[transfer] = {.digest = inline_file.digest, .size = inline_file.bytes.size()};
  node_.effects.emit(StoreInline{transfer, std::move(inline_file)});
}

void Fetcher::advance() {
  // Room may have been made since, and nothing would ever take the word back.
  std::erase_if(unannounced_, [this](const Digest& digest) { return !node_.stored.contains(digest); });
  replica_.write_holdings(std::exchange(unannounced_, {}), true);
  follow_relay_chains();
  if (!node_.disk_full && !node_.withdrawing) fetch_what_waits();
  relay_chains_.leave_unless([this](const Digest& digest) {
    return std::ranges::any_of(arrivals_, [&](const auto& arrival) { return arrival.second.digest == digest; });
  });
}

void Fetcher::fetch_what_waits() {
  while (!required_.empty() && arrivals_.size() < transfers_max) fetch(required_.pop());
  if (node_.is_over_budget()) return;
  while (!ahead_.empty() && arrivals_.size() < transfers_ahead_max) fetch(ahead_.pop());
}

/// We move at once when somebody turns out to be ahead, and at each beat to make use of those who have finished.
void Fetcher::follow_relay_chains() {
  const bool is_beat = std::exchange(relay_chains_due_, false);
  for (auto& [transfer, arrival] : arrivals_) {
    if (!arrival.source || arrival.is_moving || !relay_chains_.is_in(arrival.digest)) continue;
    if (!relay_chains_.has_moved_back(arrival.digest) && !(is_beat && is_passed_on(arrival))) continue;
    std::vector<SeatId> holders = holders_to_ask(arrival.digest);
    arrival.is_moving = !holders.empty() && relay_chains_.choose(arrival.digest, std::move(holders)) != arrival.source;
    if (arrival.is_moving) node_.effects.emit(StopTransfer{transfer});
  }
}

bool Fetcher::is_bulky(std::uint64_t bytes) const {
  return static_cast<double>(bytes) > to_seconds(bulky_time) * node_.link.bytes_per_second();
}

void Fetcher::on_transferred(const Transferred& transferred) {
  const auto found = arrivals_.extract(transferred.transfer);
  if (found.empty()) return;
  Arrival& arrival = found.mapped();
  const View& view = replica_.view;
  // The time of one that was resumed says nothing of the link.
  const bool is_telling =
      arrival.source && arrival.size >= LinkSample::telling_bytes && !begun_.contains(arrival.digest);
  if (transferred.outcome == TransferOutcome::done && is_telling) {
    node_.link.fetches.note(transferred.transfer, arrival.size);
    measure(transferred.transfer, arrival, true);
  }
  node_.link.fetches.end(transferred.transfer, node_.clock.now);

  if (transferred.outcome != TransferOutcome::done) {
    if (relay_chains_.is_in(arrival.digest)) begun_.insert(arrival.digest);
    if (transferred.outcome == TransferOutcome::disk_full) node_.disk_full = true;
    if (transferred.outcome == TransferOutcome::missing && arrival.source == board_seat) {
      boards_without_[arrival.digest].insert(arrival.board);
      if (board_to_ask(arrival.digest)) return retry({.files = arrival.files});
      boards_without_.erase(arrival.digest);
      if (!may_be_on_a_silent_board(arrival)) replica_.write(view.holdings().restate(arrival.digest, false));
    }
    return retry(arrival);
  }
  node_.stored.insert({arrival.digest, arrival.size});
  failed_sources_.erase(arrival.digest);
  boards_without_.erase(arrival.digest);
  if (!view.holdings().holds(replica_.me, arrival.digest)) announce(arrival);
  begun_.erase(arrival.digest);
}

void Fetcher::on_progress(const TransferProgress& progress) {
  for (const auto& [transfer, bytes] : progress.transfers) {
    const auto found = arrivals_.find(transfer);
    if (found == arrivals_.end() || !found->second.source) continue;
    Arrival& arrival = found->second;
    if (replica_.clock.now - arrival.began < LinkSample::telling_time) continue;
    // With nothing at all, the source may as well be frozen or cut off.
    // A small file that takes long has waited for a busy machine.
    if (bytes > 0 && arrival.size > inline_file_bytes_max) measure(transfer, arrival, bytes >= arrival.size);
    if (is_in_vain(arrival)) {
      if (!std::exchange(arrival.is_moving, true)) node_.effects.emit(StopTransfer{transfer});
    } else if (!arrival.files.empty() && bytes < arrival.size) {
      remakes_.on_slow_fetch(arrival.files.front(), arrival.size - bytes,
                             static_cast<double>(bytes + 1) / to_seconds(replica_.clock.now - arrival.began));
    }
  }
}

double Fetcher::rate_of(SeatId source) const {
  return source == board_seat ? std::numeric_limits<double>::max()
                              : replica_.view.roster()[source].offer.bytes_per_second;
}

void Fetcher::measure(TransferId transfer, Arrival& arrival, bool is_whole) {
  const SeatId source = *arrival.source;
  const std::optional<LinkSample> sample = node_.link.fetches.sample(transfer, node_.clock.now);
  // One that passes a file on can be no faster than those ahead of it.
  if (!sample || (is_passed_on(arrival) && !is_whole)) return;
  // What the source now offers may be its answer to our own word, and so no excuse for us.
  node_.link.measured(transfer, *sample, std::exchange(arrival.source_rate, std::nullopt).value_or(rate_of(source)),
                      node_.clock.now);
  const bool is_our_doing = sample->is_costly && sample->is_explained_by(replica_.self().offer.bytes_per_second);
  if (source != board_seat && !is_our_doing)
    peers_.send(source, FetchRate{replica_.task, replica_.me, source, sample->bytes_per_second, sample->is_costly});
}

/// A board takes a batch without its files, so one that lacks such a file has not lost it, and nobody can make it.
bool Fetcher::may_be_on_a_silent_board(const Arrival& arrival) {
  const Task& task = replica_.view.task();
  const auto answers = [this](const Address& board) { return node_.boards.is_answering(board); };
  if (!task.is_open() || task.files[arrival.files.front()].maker || std::ranges::all_of(node_.boards.all(), answers))
    return false;
  const TimePoint since = lacked_since_.try_emplace(arrival.digest, node_.clock.now).first->second;
  return node_.clock.now < since + (wait_for_a_fitting_agent * node_.clock.timing.longest_silence());
}

bool Fetcher::is_passed_on(const Arrival& arrival) const {
  return arrival.source != board_seat && !replica_.view.holdings().holds(*arrival.source, arrival.digest);
}

/// Nobody here wants it any longer, it has been made here, or its source has turned out far slower than another.
bool Fetcher::is_in_vain(const Arrival& arrival) const {
  const View& view = replica_.view;
  if (arrival.files.empty()) return false;
  const bool is_in_chain = relay_chains_.is_in(arrival.digest);  // Those behind us may want it.
  const bool is_wanted = std::ranges::any_of(arrival.files, [&](FileId file) {
    const Blob* content = view.lineage().content(file);
    return content != nullptr && content->digest == arrival.digest &&
           (is_in_chain || is_read_here(file, false) || is_ours_to_copy(file));
  });
  if (!is_wanted || node_.stored.contains(arrival.digest)) return true;
  if (is_in_chain) return false;
  const auto is_far_faster = [&](SeatId holder) {
    return holder != board_seat && is_far_slower_link(rate_of(*arrival.source), rate_of(holder));
  };
  return *arrival.source != board_seat && std::ranges::any_of(holders_to_ask(arrival.digest), is_far_faster);
}

void Fetcher::on_roster_changed() {
  if (node_.link.is_blamed()) {
    for (const Member* member : replica_.view.roster().live())
      node_.link.clear_blame(member->node, member->offer.bytes_per_second);
  }
  announce_small_arrivals();
  review_due_ = true;
  for (const auto& [transfer, arrival] : arrivals_) {
    const bool from_member = arrival.source && arrival.source != board_seat;
    if (from_member && !replica_.view.roster().is_live(*arrival.source)) node_.effects.emit(StopTransfer{transfer});
  }
}

void Fetcher::on_beat() {
  announce_small_arrivals();
  failed_sources_.clear();
  relay_chains_due_ = true;
  required_.take_all_from(next_beat_);
  if (!std::exchange(review_due_, false)) return;
  const View& view = replica_.view;
  const std::size_t gone = view.roster().all().size() - view.roster().live().size();
  const bool has_one_gone = std::exchange(members_gone_, gone) < gone;
  has_outlived_a_member_.resize(view.task().files.size());
  for (const FileId file : view.task().files.ids()) {
    if (has_one_gone && view.lineage().content(file) != nullptr) has_outlived_a_member_[file] = true;
    if (view.lineage().is_wanted(file)) consider(file);
  }
}

void Fetcher::on_files_lost(std::span<const Digest> digests) {
  std::vector<Digest> announced;
  for (const Digest& digest : digests) {
    if (replica_.view.holdings().holds(replica_.me, digest)) announced.push_back(digest);
  }
  replica_.write_holdings(announced, false);
}

void Fetcher::stop() {
  for (const auto& [transfer, arrival] : std::exchange(arrivals_, {})) {
    node_.link.fetches.end(transfer, replica_.clock.now);
    node_.effects.emit(StopTransfer{transfer});
  }
}

bool Fetcher::is_read_here(FileId file, bool planned_only) const {
  return std::ranges::any_of(replica_.view.graph().readers(file), [&](SubtaskId reader) {
    // A junction has too many followers to look through for each file, so its inputs come when they are required.
    if (replica_.view.graph().is_junction(reader)) return !planned_only && replica_.view.lineage().will_be_read(file);
    return replica_.is_ours_to_start(reader) && (!planned_only || replica_.view.placement(reader).seat == replica_.me);
  });
}

bool Fetcher::is_ours_to_copy(FileId file) const {
  const bool is_old = has_outlived_a_member_.contains(file) && has_outlived_a_member_[file];
  return second_holder_for(replica_.view, file, is_old) == replica_.me;
}

/// Shipped files wait until they are required: who will run what is far less sure than where the board is.
void Fetcher::consider(FileId file) {
  const View& view = replica_.view;
  const Blob* content = view.lineage().content(file);
  if (content == nullptr) return;
  if (node_.stored.contains(content->digest)) return announce(file);
  if (!view.task().files[file].maker || !view.lineage().is_wanted(file)) return;
  if (is_read_here(file, true) || is_ours_to_copy(file)) ahead_.push(file);
}

void Fetcher::fetch(FileId file) {
  const View& view = replica_.view;
  const Blob* content = view.lineage().content(file);
  if (content == nullptr || node_.stored.contains(content->digest)) return;
  if (!is_read_here(file, false) && !is_ours_to_copy(file)) return;
  for (auto& [transfer, arrival] : arrivals_) {
    if (arrival.digest == content->digest) return arrival.files.push_back(file);
  }

  std::vector<SeatId> holders = holders_to_ask(content->digest);
  if (holders.empty()) return next_beat_.push(file);

  FetchTerms terms{.with_spare = deserves_spare(file, content->size)};
  if (relay_chains_.forms_for(file, *content)) terms.place = relay_chains_.join(content->digest);
  const SeatId source = terms.place > 0 ? relay_chains_.choose(content->digest, std::move(holders))
                                        : holders[node_.random.below(holders.size())];
  const TimePoint since = terms.place > 0 ? relay_chains_.joined_at(content->digest) : node_.clock.now;
  const TransferId transfer = node_.effects.new_transfer();
  const Address from =
      source == board_seat ? board_to_ask(content->digest).value_or(peers_.board()) : view.roster()[source].address;
  arrivals_[transfer] = {content->digest, content->size,   source,         since, {file}, from,
                         false,           node_.clock.now, rate_of(source)};
  node_.link.fetches.begin(transfer, view.roster()[source].node, content->size, node_.clock.now);
  node_.effects.emit(Fetch{transfer, *content, from, terms});
}

bool Fetcher::deserves_spare(FileId file, std::uint64_t size) const {
  if (size < large_file_bytes_min || replica_.view.task().files[file].is_directory()) return false;
  const std::optional<std::uint64_t>& budget = node_.config.limits.disk;
  return (!budget || size <= *budget / 2) && is_read_here(file, false);
}

std::vector<SeatId> Fetcher::holders_to_ask(const Digest& digest) const {
  std::vector<SeatId> holders = replica_.view.holdings().live_holders(digest);
  if (replica_.view.holdings().is_parked(digest) && peers_.board_knows_task()) holders.push_back(board_seat);
  std::erase(holders, replica_.me);
  if (const auto failed = failed_sources_.find(digest); failed != failed_sources_.end()) {
    for (const SeatId source : failed->second) std::erase(holders, source);
  }
  double best = 0;
  for (const SeatId holder : holders) best = std::max(best, rate_of(holder));
  std::erase_if(holders, [&](SeatId holder) { return is_far_slower_link(rate_of(holder), best); });
  return holders;
}

std::optional<Address> Fetcher::board_to_ask(const Digest& digest) const {
  const auto without = boards_without_.find(digest);
  if (without == boards_without_.end() || !without->second.contains(peers_.board())) return peers_.board();
  for (const Address& board : node_.boards.all()) {
    if (node_.boards.is_answering(board) && !without->second.contains(board)) return board;
  }
  return std::nullopt;
}

void Fetcher::retry(const Arrival& arrival) {
  if (arrival.source && !arrival.is_moving) {
    failed_sources_[arrival.digest].push_back(*arrival.source);
    relay_chains_.shun(arrival.digest, *arrival.source);
  }
  for (const FileId file : arrival.files) required_.push(file);
}

}  // namespace artel

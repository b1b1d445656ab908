#include "agent/community/seat.hpp"

#include <algorithm>

#include "agent/community/files/second_copies.hpp"
#include "agent/community/tuning.hpp"
#include "agent/community/work/votes.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/journal/restoration.hpp"

namespace artel {
namespace {

constexpr std::size_t commands_remembered_max = 10'000;

}  // namespace

Seat::Seat(Node& node, Address board, const Admission& admission, TimePoint admitted,
           std::shared_ptr<const Graph> graph)
    : node_(node),
      replica_(node.clock, admission, admitted, without_rented_tags(std::move(graph), admission)),
      reservations_(replica_, admission),
      peers_(replica_, node.effects, node.boards, std::move(board)) {
  const Task& task = replica_.view.task();
  for (const RuleId rule : task.rules.ids()) {
    const auto remembered = node_.remembered_work.find(task.rules[rule].run);
    if (remembered != node_.remembered_work.end()) replica_.view.remember_work(rule, remembered->second);
  }
}

void Seat::on_sync(Sync sync, const Address& from) {
  for (InlineFile& file : sync.inline_files) fetcher_.store_inline(std::move(file));
  const SeatId sender = sync.from;
  const std::vector<Cursor> cursors = sync.direct ? std::vector<Cursor>() : sync.cursors;
  const std::size_t seats_known = replica_.journals.cursors().size();
  gossip_.receive(std::move(sync), from);
  if (replica_.journals.cursors().size() > seats_known) forming_.on_newcomer();
  failure_detector_.on_heard(sender);
  leaving_.on_cursors(sender, cursors);
  if (sender != board_seat) return;
  peers_.on_board_heard();
  unanswered_pings_ = 0;
}

void Seat::on_board_closed() {
  if (change_board()) gossip_.ping(board_seat);
}

void Seat::call_the_board(bool as_member) {
  const bool is_silent = unanswered_pings_ >= beats_per_round() * node_.clock.timing.patience / 2;
  if (is_silent || !node_.boards.contains(board())) change_board();
  // A board that is slow to answer a crowd must not get more calls for that.
  if (unanswered_pings_++ % beats_per_round() != 0 && as_member) return;
  as_member ? gossip_.check_in() : gossip_.ping(board_seat);
}

bool Seat::change_board() {
  if (!peers_.change_board()) return false;
  unanswered_pings_ = 0;
  gossip_.on_board_changed();
  return true;
}

void Seat::on_fetch_rate(const FetchRate& rate) {
  const Member& peer = replica_.view.roster()[rate.from];
  if (!peer.joined) return;
  const LinkSample sample{peer.node, std::max(1e3, rate.bytes_per_second), rate.is_costly};
  LinkMeter& link = node_.link;
  link.was_told(sample, node_.clock.now);
  if (link.disputes(sample)) peers_.send(rate.from, RateDisputed{replica_.task, replica_.me, rate.from});
}

void Seat::on_rate_disputed(const RateDisputed& dispute) {
  node_.link.was_disputed(replica_.view.roster()[dispute.from].node, node_.clock.now);
}

void Seat::on_run_ended(const RunEnded& ended) {
  executor_.on_run_ended(ended);
  core_lease_.give_way();
}

void Seat::on_transferred(const Transferred& transferred) {
  fetcher_.on_transferred(transferred);
  checkpoints_.on_transferred(transferred);
  result_upload_.on_transferred(transferred);
}

void Seat::on_progress(const TransferProgress& progress) {
  fetcher_.on_progress(progress);
  result_upload_.on_progress(progress);
}

void Seat::on_contexts_checked(const ContextsChecked& checked) {
  if (checked.seat == replica_.me) context_check_.on_checked(checked);
}

void Seat::on_paths_checked(const PathsChecked& checked) {
  if (checked.seat == replica_.me) path_check_.on_checked(checked);
}

void Seat::on_plan_found(const PlanFound& found) {
  if (found.seat == replica_.me) plan_search_.on_found(found);
}

void Seat::on_files_lost(std::span<const Digest> digests) {
  fetcher_.on_files_lost(digests);
  checkpoints_.on_files_lost();
  if (std::ranges::any_of(digests, [this](const Digest& digest) { return uses(digest); }))
    ready_queue_.forget_progress();
}

bool Seat::on_beat() {
  // Cores are given back on the word that others have theirs, so first hear that those are alive.
  const bool expects_more =
      replica_.view.is_open() && replica_.time() < replica_.view.busy_until() + node_.clock.timing.heartbeat;
  if (failure_detector_.all_have_answered() && ready_queue_.items().empty() && !context_check_.is_underway() &&
      !expects_more) {
    core_lease_.shrink();
    if (replica_.view.lineage().needed_count() > 0 && core_lease_.may_leave() && !checkpoints_.has_any_at_stake())
      return false;
  }
  failure_detector_.on_beat(roll_call_.awaited());
  retries_.on_beat();
  path_check_.on_beat();
  executor_.on_beat();
  core_lease_.give_up_if_shut_out();
  core_lease_.decline_what_outlasts_us();
  hand_over_.ask_ahead();
  remakes_.on_beat();
  fetcher_.on_beat();
  checkpoints_.review();
  gossip_.limit_history();
  result_upload_.on_beat();
  leaving_.on_beat();
  plan_search_.on_beat();
  steward_.on_beat();
  core_lease_.grow();
  return true;
}

bool Seat::advance(bool board_answers) {
  follow_snapshot();
  failure_detector_.refute_if_declared_lost();
  core_lease_.report_condition();
  report_blacklisted(replica_, node_.blacklist);
  // First of all, so that nothing is stopped or seized over a displacement that will not last.
  restore_displaced();
  roll_call_.answer_others();
  for (const SubtaskId subtask : cache_lookup_.take_released()) ready_queue_.reconsider(subtask);

  // Whatever a step writes is news to the steps before it, so they go again first.
  const auto writes = [this](auto step) {
    const std::uint32_t before = replica_.journals.count(replica_.me);
    step();
    return replica_.journals.count(replica_.me) != before;
  };
  while (writes([this] { follow_snapshot(); }) || writes([this] { react_to_roster(); }) ||
         writes([this] { react_to_subtasks(); }) || writes([this] { steward_.advance(); }) ||
         writes([this] { executor_.advance(); }) || writes([this] { fetcher_.advance(); }) ||
         writes([this] { checkpoints_.advance(); }) || writes([this] { plan_search_.advance(); }) ||
         writes([this] { core_lease_.release_idle_cores(); })) {
  }
  hand_over_.ask_if_idle();
  const bool may_go = leaving_.advance(node_.withdrawing.has_value(), is_running(), board_answers) &&
                      !(board_answers && checkpoints_.has_any_at_stake());
  result_upload_.advance();
  if (result_upload_.is_complete()) replica_.push_to(board_seat);
  gossip_.flush();
  result_upload_.conclude_if_complete();
  return !may_go;
}

void Seat::follow_snapshot() {
  View& view = replica_.view;
  if (std::exchange(seen_snapshots_, view.loops().snapshots()) == view.loops().snapshots()) return;
  executor_.drop_settled_runs();
  checkpoints_.review();
  checkpoints_.advance();
  std::ranges::copy(view.take_settled_files(), std::back_inserter(node_.outdated));
  // What we have said of our files may have gone with those rounds.
  for (const FileId file : view.task().files.ids()) fetcher_.announce(file);
  fetcher_.advance();
}

void Seat::restore_displaced() {
  const std::map<SubtaskId, SignedReceipt> displaced = replica_.view.take_displaced();
  if (displaced.empty()) return;
  for (Receipt& receipt : restoration(replica_.view, displaced, replica_.me)) {
    replica_.write(std::move(receipt));
    replica_.push_to_all();
  }
  replica_.view.take_displaced();
}

std::optional<TimePoint> Seat::next_wake() const {
  std::optional<TimePoint> earliest;
  for (const std::optional<TimePoint>& wake :
       {gossip_.next_wake(), reshuffle_.next_wake(), hand_over_.next_wake(), steward_.next_wake(),
        cache_lookup_.next_wake(), context_check_.next_wake(), plan_search_.next_wake()}) {
    if (wake && (!earliest || *wake < *earliest)) earliest = wake;
  }
  return earliest;
}

Duration Seat::longest_subtask() const {
  Duration longest{};
  for (const RuleId rule : replica_.view.task().rules.ids())
    longest = std::max(longest, replica_.view.estimates().work(rule).value_or(0s));
  return replica_.self().offer.time_for(longest);
}

void Seat::say_goodbye(std::string reason) {
  stop_work();
  gossip_.say_goodbye({replica_.me, replica_.self().standing.incarnation, Liveness::left, std::move(reason)});
}

void Seat::close() {
  stop_work();
  note_costly_files(replica_, node_);
  std::map<std::string, Duration>& remembered = node_.remembered_work;
  if (remembered.size() > commands_remembered_max) remembered.clear();
  for (const RuleId rule : replica_.view.task().rules.ids()) {
    const std::optional<Duration> work = replica_.view.estimates().work(rule);
    if (work && remembered.size() <= commands_remembered_max) remembered[replica_.view.task().rules[rule].run] = *work;
  }
}

void Seat::keep_wanted(std::unordered_set<Digest>& expendable) const {
  const View& view = replica_.view;
  expendable.erase(replica_.posting.graph.digest);  // For a board that loses the task.
  for (const FileId file : view.task().files.ids()) {
    const Blob* content = view.lineage().content(file);
    if (content == nullptr || !view.lineage().is_wanted(file)) continue;
    const bool is_delivered = view.graph().is_result(file) && view.holdings().is_parked(content->digest);
    if (!is_delivered || view.lineage().will_be_read(file)) expendable.erase(content->digest);
  }
  for (const Digest& digest : checkpoints_.held()) expendable.erase(digest);
}

bool Seat::uses(const Digest& digest) const {
  const View& view = replica_.view;
  return view.lineage().has_content(digest) || view.holdings().is_lasting(digest) ||
         std::ranges::count(checkpoints_.held(), digest) > 0;
}

void Seat::join(bool as_founder) {
  replica_.view.take_displaced();  // Those who saw it happen have dealt with it.
  gossip_.on_joining();
  replica_.write(
      Joined{node_.config.name, node_.config.address, core_lease_.offer_of(node_.cores.of(replica_.me)), as_founder});
  // An agent that was restarted on its old folder may hold what the others have given up for lost.
  for (const FileId file : replica_.view.task().files.ids()) fetcher_.announce(file);
  fetcher_.advance();
  if (as_founder) steward_.on_founding();
  if (!forming_.protocol_expected().keeps_to_the_tree) replica_.push_to(replica_.view.roster().steward());
  replica_.push_to(board_seat);
  node_.effects.log(LogLevel::info, replica_.task, as_founder ? "founded its community" : "joined its community");
}

void Seat::react_to_roster() {
  const View& view = replica_.view;
  const bool wanted_changed = std::exchange(seen_wanted_, view.wanted_edition()) != view.wanted_edition();
  const bool roster_changed = std::exchange(seen_roster_, view.roster().revision()) != view.roster().revision();
  const TrackRecords& records = view.track_records();
  // A retry may need a member that the task has had no use for. A large graph is not walked for each.
  const bool has_new_failure = std::exchange(seen_failures_, records.failures()) != records.failures() &&
                               (records.failures() == 1 || view.graph().size() <= subtasks_surveyed_at_a_failure);
  const bool exclusions_changed =
      std::exchange(seen_exclusions_, view.exclusions().revision()) != view.exclusions().revision() || has_new_failure;
  if (wanted_changed || roster_changed) core_lease_.grow();
  if (!roster_changed && !exclusions_changed) return;

  if (exclusions_changed || cache_lookup_.is_on() ||
      (view.wanted() != nullptr && !view.wanted()->demand.called.empty()))
    steward_.make_notice_due();
  fetcher_.on_roster_changed();
  checkpoints_.review();
  const Offer& offer = replica_.self().offer;
  const Offer before = std::exchange(seen_offer_, offer);
  // Whether a member that has failed should try depends on who else is there.
  if (before.resources != offer.resources || before.declined != offer.declined || !records.is_blank())
    replica_.view.touch_all_of(replica_.me);
  hand_over_.pass_on(hand_over_.take_stranded());
}

void Seat::react_to_subtasks() {
  context_check_.advance();
  std::vector<SubtaskId> changed = replica_.view.take_changes();
  for (const std::vector<SubtaskId>& due : {retries_.take_due(), context_check_.take_released()}) {
    if (due.empty()) continue;
    changed.insert(changed.end(), due.begin(), due.end());
    sort_unique(changed);
  }
  const bool was_looking_up = cache_lookup_.is_on();
  for (const SubtaskId subtask : changed) {
    retries_.reconsider(subtask);
    cache_lookup_.reconsider(subtask);
    context_check_.reconsider(subtask);
    path_check_.reconsider(subtask);
  }
  path_check_.advance();
  if (context_check_.take_change() || (cache_lookup_.is_on() && !was_looking_up)) steward_.make_notice_due();
  hand_over_.pass_on(changed);
  for (const SubtaskId subtask : changed) {
    ready_queue_.reconsider(subtask);
    executor_.reconsider(subtask);
    fetcher_.reconsider(subtask);
    checkpoints_.reconsider(subtask);
    result_upload_.reconsider(subtask);
  }
}

void Seat::stop_work() {
  executor_.stop();
  fetcher_.stop();
  checkpoints_.stop();
  result_upload_.stop();
  node_.cores.seat(replica_.me, 0);
}

}  // namespace artel

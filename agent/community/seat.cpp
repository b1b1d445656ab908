#include "agent/community/seat.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/community/steward/recruiting.hpp"
#include "agent/community/steward/stragglers.hpp"
#include "lib/base/sort_unique.hpp"
#include "lib/journal/restoration.hpp"

namespace artel {
namespace {

/// How long a finished result is kept for a board that does not answer.
constexpr Duration result_kept_for = 24h;
/// A survey walks the whole graph, so a larger one is surveyed less often.
constexpr std::size_t subtasks_surveyed_per_beat = 100'000;
constexpr std::size_t subtasks_surveyed_at_once = 10'000;
constexpr std::size_t subtasks_surveyed_at_a_failure = 300;
constexpr std::size_t commands_remembered_max = 10'000;

}  // namespace

Seat::Seat(Node& node, Address board, const Admission& admission, TimePoint admitted,
           std::shared_ptr<const Graph> graph)
    : replica_(node, std::move(board), admission, admitted, std::move(graph)) {
  const Task& task = replica_.view.task();
  for (const RuleId rule : task.rules.ids()) {
    const auto remembered = node.remembered_work.find(task.rules[rule].run);
    if (remembered != node.remembered_work.end()) replica_.view.remember_work(rule, remembered->second);
  }
  admission.founder ? join(true) : gossip_.ping(board_seat);
}

void Seat::on_sync(Sync sync, const Address& from) {
  if (sync.from == board_seat && from != replica_.board) return;
  if (phase_ == Phase::member) {
    for (InlineFile& inline_file : sync.inline_files) fetcher_.store_inline(std::move(inline_file));
  }
  const SeatId sender = sync.from;
  const std::vector<Cursor> cursors = sync.direct ? std::vector<Cursor>() : sync.cursors;
  gossip_.receive(std::move(sync), from);
  failure_detector_.on_heard(sender);
  leaving_.on_cursors(sender, cursors);
  if (sender != board_seat) return;

  replica_.board_knows_task = true;

  unanswered_pings_ = 0;
  if (phase_ != Phase::leaving) board_silent_beats_ = 0;
  if (phase_ == Phase::leaving && gossip_.board_has(replica_.journals.count(replica_.me))) close();
  if (phase_ == Phase::catching_up && replica_.journals.covers(cursors)) {
    // With no founder, the board has lost the journals in a crash since it admitted us.
    replica_.view.founder() == SeatId{} ? close() : join(false);
  }
}

void Seat::on_ask(const Ask& ask) {
  if (phase_ == Phase::member) hand_over_.on_ask(ask);
}

void Seat::on_fetch_rate(const FetchRate& rate) {
  const Member& peer = replica_.view.roster()[rate.from];
  if (!peer.joined) return;
  const LinkSample sample{peer.node, std::max(1e3, rate.bytes_per_second), rate.is_costly};
  LinkMeter& link = replica_.node.link;
  link.was_told(sample, replica_.node.now);
  if (link.disputes(sample)) replica_.send(rate.from, RateDisputed{replica_.task, replica_.me, rate.from});
}

void Seat::on_rate_disputed(const RateDisputed& dispute) {
  replica_.node.link.was_disputed(replica_.view.roster()[dispute.from].node, replica_.node.now);
}

void Seat::on_withhold(const Withhold& request) {
  if (phase_ == Phase::member) remakes_.withhold(request.digests);
}

void Seat::on_suspect(const Suspect& question, const Address& from) {
  if (phase_ == Phase::member) failure_detector_.on_suspect(question, from);
}

void Seat::on_suspect_answer(const SuspectAnswer& suspect_answer) {
  failure_detector_.on_suspect_answer(suspect_answer);
}

void Seat::on_lacking(const Lacking& lacking) {
  if (phase_ == Phase::member) result_upload_.on_lacking(lacking);
}

void Seat::on_closed(const Address& address) {
  if (address == replica_.board && change_board()) gossip_.ping(board_seat);
  if (phase_ == Phase::member) failure_detector_.on_closed(address);
}

void Seat::on_run_ended(const RunEnded& ended) {
  executor_.on_run_ended(ended);
  if (phase_ == Phase::member) core_lease_.give_way();
}

void Seat::on_transferred(const Transferred& transferred) {
  fetcher_.on_transferred(transferred);
  result_upload_.on_transferred(transferred);
}

void Seat::on_progress(const TransferProgress& progress) {
  if (phase_ != Phase::member) return;
  fetcher_.on_progress(progress);
  result_upload_.on_progress(progress);
}

void Seat::on_graph_grown(const GraphGrown& grown) {
  if (phase_ != Phase::member || !growth_.on_grown(grown)) return;
  reuse_check_.on_regrown();
  ready_queue_.start_afresh();
  executor_.on_regrown();
  fetcher_.on_regrown();
  hand_over_.on_regrown();
  result_upload_.on_regrown();
  leaving_.on_regrown();
  reshuffle_.on_regrown();
  plan_search_.on_regrown();
  notice_due_ = true;
}

void Seat::on_contexts_checked(const ContextsChecked& checked) {
  if (phase_ == Phase::member && checked.seat == replica_.me) reuse_check_.on_checked(checked);
}

void Seat::on_plan_found(const PlanFound& found) {
  if (phase_ == Phase::member && found.seat == replica_.me) plan_search_.on_found(found);
}

void Seat::on_files_lost(std::span<const Digest> digests) {
  if (phase_ != Phase::member) return;
  fetcher_.on_files_lost(digests);
  ready_queue_.forget_progress();
}

void Seat::on_cores_freed() {
  if (phase_ == Phase::member) core_lease_.grow();
}

void Seat::on_beat() {
  if (phase_ != Phase::member || unanswered_pings_ > 0 || gossip_.is_check_in_due()) call_the_board();
  if (phase_ != Phase::member) return;

  // Cores are given back on the word that others have theirs, so first hear that those are alive.
  if (failure_detector_.all_have_answered() && ready_queue_.items().empty() && !reuse_check_.is_underway()) {
    core_lease_.shrink();
    if (replica_.view.lineage().needed_count() > 0 && core_lease_.may_leave()) return leave("nothing is left for it");
  }
  failure_detector_.on_beat(roll_call_.awaited());
  retries_.on_beat();
  executor_.on_beat();
  core_lease_.give_up_if_shut_out();
  core_lease_.decline_what_outlasts_us();
  hand_over_.ask_ahead();
  remakes_.on_beat();
  fetcher_.on_beat();
  result_upload_.on_beat();
  leaving_.on_beat();
  plan_search_.on_beat();
  const std::size_t survey_interval = 1 + (replica_.view.graph().size() / subtasks_surveyed_per_beat);
  if (replica_.is_steward() && replica_.node.beat % survey_interval == 0) survey();
  core_lease_.grow();
}

void Seat::advance() {
  if (phase_ != Phase::member) return;
  failure_detector_.refute_if_declared_lost();
  core_lease_.report_condition();
  for (const std::string& volunteer : replica_.node.blacklist) {
    if (!replica_.view.lineage().voters().contains(volunteer)) continue;
    replica_.write(Blacklisted{volunteer});
    replica_.push_to_all();
  }
  // First of all, so that nothing is stopped or seized over a displacement that will not last.
  if (const auto displaced = replica_.view.take_displaced(); !displaced.empty()) {
    for (Receipt& receipt : restoration(replica_.view, displaced, replica_.me)) {
      replica_.write(std::move(receipt));
      replica_.push_to_all();
    }
    replica_.view.take_displaced();
  }
  roll_call_.answer_others();
  for (const SubtaskId subtask : cache_lookup_.take_released()) ready_queue_.reconsider(subtask);

  // Whatever a step writes is news to the steps before it, so they go again first.
  const auto writes = [this](auto step) {
    const std::uint32_t before = replica_.journals.count(replica_.me);
    step();
    return replica_.journals.count(replica_.me) != before;
  };
  while (writes([this] { react_to_roster(); }) || writes([this] { react_to_subtasks(); }) ||
         writes([this] { act_as_steward(); }) || writes([this] { executor_.advance(); }) ||
         writes([this] { fetcher_.advance(); }) || writes([this] { plan_search_.advance(); }) ||
         writes([this] { core_lease_.release_idle_cores(); })) {
  }
  hand_over_.ask_if_idle();
  const bool may_go = leaving_.advance(is_running(), board_silent_beats_ <= replica_.node.config.timing.patience);
  growth_.advance();
  result_upload_.advance();
  if (result_upload_.is_complete()) replica_.push_to(board_seat);
  gossip_.flush();
  result_upload_.conclude_if_complete();
  if (may_go) leave("its agent " + *replica_.node.withdrawing);
}

std::optional<TimePoint> Seat::next_wake() const {
  if (phase_ != Phase::member) return std::nullopt;
  std::optional<TimePoint> earliest;
  for (const std::optional<TimePoint>& wake :
       {gossip_.next_wake(), reshuffle_.next_wake(), hand_over_.next_wake(), growth_.next_wake(),
        cache_lookup_.next_wake(), reuse_check_.next_wake(), plan_search_.next_wake()}) {
    if (wake && (!earliest || *wake < *earliest)) earliest = wake;
  }
  return earliest;
}

void Seat::leave(std::string reason) {
  if (phase_ == Phase::catching_up) return close();
  if (phase_ != Phase::member) return;
  stop_work();
  gossip_.say_goodbye({replica_.me, replica_.self().standing.incarnation, Liveness::left, std::move(reason)});
  phase_ = Phase::leaving;
  board_silent_beats_ = 0;
}

void Seat::close() {
  stop_work();
  phase_ = Phase::closed;
  std::map<std::string, Duration>& remembered = replica_.node.remembered_work;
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
    // Until the graph has grown, any piece may turn out to be wanted.
    if (view.is_outgrown() && view.task().files[file].kind == FileKind::listed) {
      for (const Piece& piece : view.lineage().standing(*view.task().files[file].maker)->pieces)
        expendable.erase(piece.blob.digest);
    }

    const bool is_delivered = view.graph().is_result(file) && view.holdings().is_parked(content->digest);
    if (!is_delivered || view.lineage().will_be_read(file)) expendable.erase(content->digest);
  }
}

void Seat::join(bool founder) {
  Node& node = replica_.node;
  phase_ = Phase::member;
  replica_.view.take_displaced();  // Those who saw it happen have dealt with it.
  gossip_.on_joining();
  replica_.write(
      Joined{node.config.name, node.config.address, core_lease_.offer_of(node.cores.of(replica_.me)), founder});
  // An agent that was restarted on its old folder may hold what the others have given up for lost.
  for (const FileId file : replica_.view.task().files.ids()) fetcher_.announce(file);
  fetcher_.advance();
  // The posting could only guess at our speed, and the first plan need wait only until the notice is filled.
  notice_due_ = founder && (replica_.view.task().deadline || node.pool_size > Roster::crowd ||
                            replica_.view.graph().size() <= subtasks_surveyed_at_once);
  if (replica_.members_expected() <= Roster::crowd) replica_.push_to(replica_.view.roster().steward());
  replica_.push_to(board_seat);
  node.log(LogLevel::info,
           fmt::format("task {}: {} its community", to_string(replica_.task), founder ? "founded" : "joined"));
}

void Seat::call_the_board() {
  const Timing& timing = replica_.node.config.timing;
  ++board_silent_beats_;
  const bool out_of_patience =
      phase_ == Phase::member ? timing.heartbeat * board_silent_beats_ > result_kept_for && result_upload_.is_complete()
                              : board_silent_beats_ > timing.patience;
  if (out_of_patience) return close();
  if (unanswered_pings_ >= timing.patience / 2) change_board();
  ++unanswered_pings_;
  phase_ == Phase::member ? gossip_.check_in() : gossip_.ping(board_seat);
}

bool Seat::change_board() {
  const Address& next = replica_.node.boards.after(replica_.board);
  if (next == replica_.board) return false;
  replica_.board = next;
  unanswered_pings_ = 0;
  replica_.board_knows_task = false;
  gossip_.on_board_changed();
  replica_.node.log(LogLevel::info, fmt::format("task {}: turned to the board at {}", to_string(replica_.task), next));
  return true;
}

void Seat::react_to_roster() {
  const View& view = replica_.view;
  const bool wanted_changed = std::exchange(seen_wanted_, view.wanted()) != view.wanted();
  const bool roster_changed = std::exchange(seen_roster_, view.roster().revision()) != view.roster().revision();
  const TrackRecords& records = view.track_records();
  // A retry may need a member that the task has had no use for. A large graph is not walked for each.
  const bool has_new_failure = std::exchange(seen_failures_, records.failures()) != records.failures() &&
                               (records.failures() == 1 || view.graph().size() <= subtasks_surveyed_at_a_failure);
  const bool exclusions_changed =
      std::exchange(seen_exclusions_, records.revision()) != records.revision() || has_new_failure;
  if (wanted_changed || roster_changed) core_lease_.grow();
  if (!roster_changed && !exclusions_changed) return;

  notice_due_ |= exclusions_changed || cache_lookup_.is_on() ||
                 (view.wanted() != nullptr && !view.wanted()->demand.called.empty());
  fetcher_.on_roster_changed();
  const Offer& offer = replica_.self().offer;
  const Offer before = std::exchange(seen_offer_, offer);
  // Whether a member that has failed should try depends on who else is there.
  if (before.resources != offer.resources || before.declined != offer.declined || !records.is_blank())
    replica_.view.touch_all_of(replica_.me);
  hand_over_.pass_on(hand_over_.take_stranded());
}

void Seat::react_to_subtasks() {
  reuse_check_.advance();
  std::vector<SubtaskId> changed = replica_.view.take_changes();
  for (const std::vector<SubtaskId>& due : {retries_.take_due(), reuse_check_.take_released()}) {
    if (due.empty()) continue;
    changed.insert(changed.end(), due.begin(), due.end());
    sort_unique(changed);
  }
  const bool was_looking_up = cache_lookup_.is_on();
  for (const SubtaskId subtask : changed) {
    retries_.reconsider(subtask);
    cache_lookup_.reconsider(subtask);
    reuse_check_.reconsider(subtask);
  }
  notice_due_ |= reuse_check_.take_change();
  notice_due_ |= cache_lookup_.is_on() && !was_looking_up;
  hand_over_.pass_on(changed);
  for (const SubtaskId subtask : changed) {
    ready_queue_.reconsider(subtask);
    executor_.reconsider(subtask);
    fetcher_.reconsider(subtask);
    result_upload_.reconsider(subtask);
  }
}

void Seat::act_as_steward() {
  const std::vector<SubtaskId> orphans = roll_call_.advance();
  if (!replica_.is_steward() || roll_call_.is_open()) return reshuffle_.stand_down();
  reshuffle_.advance(orphans);
  if (std::exchange(notice_due_, false) || !orphans.empty()) update_wanted_notice(replica_, {}, reuse_check_.called());
}

void Seat::survey() {
  const std::vector<SubtaskId> stragglers = find_stragglers(replica_.view, replica_.time());
  update_wanted_notice(replica_, stragglers, reuse_check_.called());
  back_up(replica_, stragglers);
  if (replica_.view.orphans().empty()) reshuffle_.check_deadline();
}

void Seat::stop_work() {
  executor_.stop();
  fetcher_.stop();
  result_upload_.stop();
  replica_.node.cores.seat(replica_.me, 0);
}

}  // namespace artel

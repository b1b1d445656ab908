#include "agent/agent.hpp"

#include <algorithm>

#include "agent/node/tuning.hpp"
#include "lib/base/overloaded.hpp"
#include "lib/base/sort_unique.hpp"

namespace artel {

Agent::Agent(AgentConfig config, const RoleOptions& roles)
    : node_(std::move(config)), roles_(make_roles(node_, roles)) {}

AgentEffects Agent::handle(AgentEvent event, TimePoint now) {
  node_.clock.now = now;
  count_beats_slept_through();
  if (auto* received = std::get_if<Received>(&event); received != nullptr && received->role == Role::volunteer) {
    serve_volunteer(*received);
  } else if (std::ranges::none_of(roles_, [&event](const auto& role) { return role->take(event); })) {
    std::visit([this](auto& alternative) { this->on(alternative); }, event);
  }
  for (const auto& role : roles_) role->advance();
  advance_withdrawal();
  if (eviction_.is_due(engagements_.has_member())) make_room();
  advance_engagements();
  if (!node_.outdated.empty()) discard_outdated();
  if (!roles_.empty()) let_roles_stand_in();
  if (state_ == AgentState::choose_task) choose_task();
  if (state_ != AgentState::init) {
    reports_.advance(mode_of(state_), reallocation_.transfer());
    set_timer();
  }
  const bool has_withdrawn = withdrawal_.is_for_good() && engagements_.empty() && node_.cores.are_idle() &&
                             (withdrawal_.is_overdue() || node_.config.limits.park_time == 0s ||
                              (parking_.advance() && remains_upload_.is_idle()));
  if ((has_withdrawn || withdrawal_.is_out_of_time()) && !std::exchange(exited_, true)) node_.effects.emit(Exit{});
  return take_effects();
}

bool Agent::allows(const std::string& volunteer, const Blob& blob, bool is_upload) const {
  return std::ranges::any_of(roles_, [&](const auto& role) { return role->allows(volunteer, blob, is_upload); });
}

void Agent::serve_volunteer(Received& received) {
  if (std::ranges::none_of(roles_, [&received](const auto& role) { return role->serve_volunteer(received); }))
    node_.effects.send(received.from, Refused{std::string(volunteer_refusal)});
}

void Agent::let_roles_stand_in() {
  for (bool has_news = true; has_news;) {
    const std::pair before(node_.config.resources.cores, node_.blacklist.size());
    has_news = false;
    for (const auto& role : roles_) {
      for (RunEnded& ended : role->stand_in_for_runs()) {
        on(ended);
        has_news = true;
      }
    }
    has_news |= before != std::pair(node_.config.resources.cores, node_.blacklist.size());
    if (has_news) advance_engagements();
  }
}

void Agent::on(const Booted& booted) {
  for (const Blob& blob : booted.stored) node_.stored.insert(blob);
  withdrawal_.on_booted();
  next_beat_ = node_.clock.now + node_.clock.timing.heartbeat;
  go(Trigger::booted);
}

void Agent::on(Received& received) {
  if (received.role == Role::user) return;
  if (received.role == Role::board) on_board_message(received);
  const auto addressee = [&](const auto& message) {
    return engagements_.addressee(message.task, message.to, received.from);
  };
  const auto to_seat = [&](const auto& message, auto handler) {
    const Engagement* engagement = addressee(message);
    if (engagement != nullptr && engagement->seat() != nullptr) (engagement->seat()->*handler)(message);
  };
  const auto to_member = [&](const auto& message, auto handler, const auto&... more) {
    const Engagement* engagement = addressee(message);
    if (engagement != nullptr && engagement->member() != nullptr) (engagement->member()->*handler)(message, more...);
  };
  std::visit(Overloaded{
                 [&](Sync& sync) {
                   if (Engagement* engagement = addressee(sync)) engagement->on_sync(std::move(sync), received.from);
                 },
                 [&](Ask& ask) { to_member(ask, &Seat::on_ask); },
                 [&](FetchRate& rate) { to_seat(rate, &Seat::on_fetch_rate); },
                 [&](RateDisputed& dispute) { to_seat(dispute, &Seat::on_rate_disputed); },
                 [&](Withhold& request) { to_member(request, &Seat::on_withhold); },
                 [&](Park& request) { to_member(request, &Seat::on_park); },
                 [&](Suspect& question) { to_member(question, &Seat::on_suspect, received.from); },
                 [&](SuspectAnswer& answer) { to_member(answer, &Seat::on_suspect_answer); },
                 [&](Lacking& lacking) { to_member(lacking, &Seat::on_lacking); },
                 [&](Ended& ended) {
                   // Another agent may have had it from a board that is lost, and the rest still await an ending.
                   if (received.role == Role::board || !node_.boards.is_answering(node_.boards.speaker_for(0)))
                     on_ended(ended.task);
                 },
                 [&](Refused& refused) { node_.effects.log(LogLevel::warning, refused.reason); },
                 [](auto&) {},
             },
             received.message);
}

void Agent::on_board_message(Received& received) {
  node_.boards.on_heard(received.from);
  std::visit(Overloaded{
                 [&](Notices& notices) {
                   if (notices.transfer) reallocation_.on_answer(received.from, *notices.transfer);
                   openings_.on_notices(received.from, std::move(notices));
                   go(Trigger::news);
                 },
                 [&](Admission& admission) {
                   if (Engagement* engagement = engagements_.find(admission.task)) engagement->on_admission(admission);
                   go(Trigger::news);
                 },
                 [&](Collect& request) { collections_.on_collect(received.from, std::move(request)); },
                 [&](Drain&) { withdrawal_.leave_for_good("was drained"); },
                 [&](Blacklist& caught) { node_.blacklist.insert(caught.volunteers.begin(), caught.volunteers.end()); },
                 [](auto&) {},
             },
             received.message);
}

void Agent::on(const Closed& closed) {
  // The greeting waits in the socket, and reaches a restarted board the moment it listens.
  if (node_.boards.on_closed(closed.address)) {
    reports_.send_to(closed.address);
    go(Trigger::news);
  }
  for (const auto& [task, engagement] : engagements_.all()) engagement->on_closed(closed.address);
}

void Agent::on(const Woken& /*woken*/) {
  timer_.reset();
  if (node_.clock.now < next_beat_) return;
  node_.late_beats <<= 1;
  node_.late_beats[0] = node_.clock.now - next_beat_ >= node_.clock.timing.heartbeat;
  next_beat_ = node_.clock.now + node_.clock.timing.heartbeat;
  on_beat();
}

void Agent::on(RunEnded& ended) {
  // Batch systems signal the commands along with their agent.
  if (signalled_ && (ended.outcome == RunOutcome::failed || ended.outcome == RunOutcome::unable))
    ended.outcome = RunOutcome::stopped;
  node_.cores.end_run(ended.run);
  for (const Blob& output : ended.outputs) {
    if (!output.is_absent()) node_.stored.insert(output);
  }
  for (const Piece& piece : ended.pieces) node_.stored.insert(piece.blob);
  if (ended.failure.remains) node_.stored.insert(*ended.failure.remains);
  if (ended.outcome == RunOutcome::disk_full) node_.disk_full = true;
  if (!ended.lost.empty()) forget_files(ended.lost);
  engagements_.for_each_member([&](Seat& seat) { seat.on_run_ended(ended); });
  remains_upload_.advance();
}

void Agent::on(const CheckpointSaved& saved) {
  node_.stored.insert(saved.blob);
  node_.outdated.push_back(saved.blob.digest);  // Unless a seat takes it up.
  if (saved.is_whole) engagements_.for_each_member([&](Seat& seat) { seat.on_checkpoint_saved(saved); });
}

void Agent::on(const Transferred& transferred) {
  collections_.on_transferred(transferred);
  parking_.on_transferred(transferred);
  remains_upload_.on_transferred(transferred);
  engagements_.for_each_member([&](Seat& seat) { seat.on_transferred(transferred); });
}

void Agent::on(const TransferProgress& progress) {
  for (const auto& [transfer, bytes] : progress.transfers) {
    node_.link.fetches.note(transfer, bytes);
    node_.link.uploads.note(transfer, bytes);
  }
  engagements_.for_each_member([&](Seat& seat) { seat.on_progress(progress); });
}

void Agent::on(const GraphLoaded& loaded) {
  if (loaded.disk_full) node_.disk_full = true;
  for (const auto& [task, engagement] : engagements_.all()) engagement->on_graph_loaded(loaded);
}

void Agent::on(const ContextsChecked& checked) {
  engagements_.for_each_member([&](Seat& seat) { seat.on_contexts_checked(checked); });
}

void Agent::on(const PathsChecked& checked) {
  engagements_.for_each_member([&](Seat& seat) { seat.on_paths_checked(checked); });
}

void Agent::on(const PlanFound& found) {
  engagements_.for_each_member([&](Seat& seat) { seat.on_plan_found(found); });
}

void Agent::on(const FileLost& lost) { forget_files({lost.digest}); }

void Agent::on(const RoomMade& room) { eviction_.on_room_made(room.enough); }

void Agent::on(const ShutDown& shut_down) {
  signalled_ = true;
  withdrawal_.leave_for_good("was shut down");
  if (shut_down.at_once) withdrawal_.leave_at_once();
}

void Agent::on(const OwnerSeen& owner) {
  withdrawal_.on_owner(owner.active);
  reports_.make_due();
}

void Agent::on(const GpusSeen& gpus) {
  Resources resources = node_.config.resources;
  if (resources.volunteers) return;
  resources.gpus = gpus.count;
  node_.offer_instead(std::move(resources));
  reports_.make_due();
  go(Trigger::news);
}

void Agent::on(const LoadSeen& load) {
  node_.load_index.set(Metric::cpu, load.cpu);
  node_.load_index.set(Metric::memory, load.memory);
  node_.load_index.set(Metric::disk, load.disk);
  node_.load_index.set(Metric::network, load.network);
}

void Agent::on(BoardsChanged& changed) {
  node_.boards.replace(changed.boards);
  for (const Address& board : std::exchange(node_.config.boards, std::move(changed.boards))) {
    if (node_.boards.contains(board)) continue;
    openings_.on_silent(board);
    on(Closed{board});
    node_.effects.emit(HangUp{board});
  }
  reports_.make_due();
  go(Trigger::news);
}

void Agent::on(const TimingChanged& changed) {
  node_.clock.timing = changed.timing;
  next_beat_ = std::min(next_beat_, node_.clock.now + changed.timing.heartbeat);
}

void Agent::on_beat() {
  ++node_.clock.beat;
  node_.cores.on_beat();
  node_.speed_meter.on_beat(node_.clock.now, !engagements_.empty());
  node_.link.on_beat(node_.clock.now);
  const std::uint64_t resting = engagements_.empty() ? ++beats_without_a_seat_ : 0;
  if (std::ranges::count(beats_before_rest, resting) > 0 && std::ranges::none_of(roles_, &HostedRole::is_busy))
    node_.effects.emit(Rest{});
  reports_.on_beat();
  for (const Address& silent : node_.boards.on_beat(node_.clock.timing.patience)) {
    node_.effects.emit(HangUp{silent});
    reports_.send_to(silent);
    openings_.on_silent(silent);
  }
  if (engagements_.on_beat()) reports_.make_due();
  for (const auto& role : roles_) role->on_beat();
  eviction_.on_beat();
}

void Agent::on_ended(TaskId task) {
  openings_.on_ended(task);
  engagements_.on_ended(task);
}

void Agent::forget_files(const std::vector<Digest>& digests) {
  for (const Digest& digest : digests) node_.stored.erase(digest);
  engagements_.for_each_member([&](Seat& seat) { seat.on_files_lost(digests); });
  for (const auto& role : roles_) role->on_files_lost(digests);
}

void Agent::make_room() {
  std::unordered_set<Digest> unwanted = node_.stored.digests();
  for (const auto& [task, engagement] : engagements_.all()) {
    if (const Seat* seat = engagement->seat()) seat->keep_wanted(unwanted);
  }
  for (const auto& role : roles_) role->keep_wanted(unwanted);
  std::vector<Digest> expendable = eviction_.discard_among(unwanted);
  forget_files(expendable);
  node_.effects.emit(MakeRoom{std::move(expendable)});
}

void Agent::discard_outdated() {
  std::vector<Digest> digests = std::exchange(node_.outdated, {});
  sort_unique(digests);
  std::erase_if(digests, [this](const Digest& digest) {
    return !node_.stored.contains(digest) || std::ranges::any_of(engagements_.all(), [&digest](const auto& entry) {
      return entry.second->seat() != nullptr && entry.second->seat()->uses(digest);
    });
  });
  if (digests.empty()) return;
  forget_files(digests);
  node_.effects.emit(Discard{std::move(digests)});
}

void Agent::advance_withdrawal() {
  if (state_ == AgentState::init) return;
  withdrawal_.advance(engagements_.holds_cores() || !node_.cores.are_idle());
  if (!node_.withdrawing) return;
  for (const auto& [task, engagement] : engagements_.all()) {
    if (engagement->member() == nullptr || withdrawal_.is_overdue())
      engagement->leave("its agent " + *node_.withdrawing);
  }
}

void Agent::advance_engagements() {
  reallocation_.advance();
  for (const TaskId left : engagements_.advance()) {
    for (const auto& role : roles_) role->on_left(left);
    go(Trigger::news);
  }
  if (node_.spare_cores() > spare_cores_) offer_spare_cores();
  spare_cores_ = node_.spare_cores();
}

/// Seats grow at once, unless another task goes before theirs.
void Agent::offer_spare_cores() {
  reallocation_.advance();
  std::vector<Engagement*> seats = engagements_.in_line();
  std::ranges::sort(seats, goes_first, &Engagement::entitlement);
  for (Engagement* engagement : seats) {
    const Notice* rival = openings_.best();
    if (rival != nullptr && rival->entitlement.lacks_cores && goes_first(rival->entitlement, engagement->entitlement()))
      break;
    engagement->on_cores_freed();
  }
  go(Trigger::news);
}

void Agent::go(Trigger trigger) {
  if (const std::optional<Transition> transition = transition_from(state_, trigger)) state_ = transition->to;
}

void Agent::choose_task() {
  go(Trigger::nothing_fits);
  if (engagements_.is_applying() || node_.withdrawing || node_.disk_full) return;
  if (node_.config.resources.cores == 0) return;  // It only hosts roles.
  const Notice* best = openings_.best();
  if (best == nullptr || best->is_being_founded) return;
  const Notice notice = openings_.take(*best);
  engagements_.apply(notice, node_.boards.speaker_for(notice.home));
  beats_without_a_seat_ = 0;
  spare_cores_ = 0;
}

bool Agent::has_nothing_to_time() const {
  return beats_without_a_seat_ >= beats_before_rest.back() && roles_.empty() && !node_.disk_full &&
         !node_.config.limits.idle_timeout;
}

void Agent::count_beats_slept_through() {
  for (; beats_to_sleep_ > 0 && next_beat_ <= node_.clock.now; --beats_to_sleep_) {
    next_beat_ += node_.clock.timing.heartbeat;
    on_beat();
  }
}

void Agent::set_timer() {
  beats_to_sleep_ = has_nothing_to_time() ? reports_.beats_before_next() : 0;
  TimePoint wake = next_beat_ + (beats_to_sleep_ * node_.clock.timing.heartbeat);
  wake = std::min(wake, withdrawal_.next_wake().value_or(wake));
  engagements_.for_each_member([&wake](const Seat& seat) { wake = std::min(wake, seat.next_wake().value_or(wake)); });
  for (const auto& role : roles_) wake = std::min(wake, role->next_wake().value_or(wake));
  // A timer that is set too early does no harm, and saves setting it again.
  if (timer_ && *timer_ <= wake) return;
  timer_ = wake;
  node_.effects.emit(WakeAt{wake});
}

AgentEffects Agent::take_effects() {
  AgentEffects effects = std::exchange(node_.effects.pending, {});
  for (const AgentEffect& effect : effects) {
    if (const auto* start = std::get_if<StartRun>(&effect)) {
      for (const Input& input : start->command.inputs) node_.stored.touch(input.blob.digest);
    }
  }
  // A command may kill its agent, so the word that it has started goes out first.
  std::ranges::stable_partition(effects, [](const AgentEffect& effect) {
    return !std::holds_alternative<StartRun>(effect) && !std::holds_alternative<StopRun>(effect) &&
           !std::holds_alternative<EndWarmProcesses>(effect) && !std::holds_alternative<PauseRuns>(effect);
  });
  return effects;
}

}  // namespace artel

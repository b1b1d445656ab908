#include "agent/agent.hpp"

#include <algorithm>
#include <array>

#include "agent/engagement.hpp"
#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

constexpr std::size_t ended_tasks_remembered = 256;
/// Twice, since what the first lets go of is freed in the background, and by peers that rest a little later.
constexpr std::array<std::uint64_t, 2> beats_before_rest{4, 8};

}  // namespace

Agent::Agent(AgentConfig config, const RoleOptions& roles)
    : node_(std::move(config)), roles_(make_roles(node_, roles)) {
  presence_.instance = node_.random.next();
}

Agent::~Agent() = default;

AgentEffects Agent::handle(AgentEvent event, TimePoint now) {
  node_.now = now;
  if (auto* received = std::get_if<Received>(&event); received != nullptr && received->role == Role::volunteer) {
    serve_volunteer(*received);
  } else if (std::ranges::none_of(roles_, [&event](const auto& role) { return role->take(event); })) {
    std::visit([this](auto& alternative) { this->on(alternative); }, event);
  }
  for (const auto& role : roles_) role->advance();
  advance_withdrawal();
  if (housekeeping_.is_due()) make_room();
  advance_engagements();
  if (!roles_.empty()) let_roles_stand_in();
  if (mode_ == Mode::choose_task) choose_task();
  report_to_boards();
  set_timer();
  const bool has_withdrawn = withdrawal_.is_for_good() && engagements_.empty() && node_.cores.are_idle();
  if ((has_withdrawn || withdrawal_.is_out_of_time()) && !std::exchange(exited_, true)) node_.emit(Exit{});

  for (const AgentEffect& effect : node_.effects) {
    if (const auto* start = std::get_if<StartRun>(&effect)) {
      for (const Input& input : start->command.inputs) node_.stored.touch(input.blob.digest);
    }
  }

  // A command may kill its agent, so the word that it has started goes out first.
  AgentEffects effects = std::exchange(node_.effects, {});
  std::ranges::stable_partition(effects, [](const AgentEffect& effect) {
    return !std::holds_alternative<StartRun>(effect) && !std::holds_alternative<StopRun>(effect);
  });
  return effects;
}

bool Agent::allows(const std::string& volunteer, const Blob& blob, bool is_upload) const {
  return std::ranges::any_of(roles_, [&](const auto& role) { return role->allows(volunteer, blob, is_upload); });
}

void Agent::serve_volunteer(Received& received) {
  if (std::ranges::none_of(roles_, [&received](const auto& role) { return role->serve_volunteer(received); }))
    node_.send(received.from, Refused{std::string(volunteer_refusal)});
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

template <class Visit>
void Agent::for_each_seat(Visit visit) {
  for (const auto& [task, engagement] : engagements_) {
    if (Seat* seat = engagement->seat()) visit(*seat);
  }
}

void Agent::on(const Booted& booted) {
  for (const Blob& blob : booted.stored) node_.stored.insert(blob);
  withdrawal_.on_booted();
  next_beat_ = node_.now + node_.config.timing.heartbeat;
  mode_ = next_mode(mode_, Trigger::greeted);
}

void Agent::on(Received& received) {
  if (received.role == Role::user) return;
  const bool from_board = received.role == Role::board;
  if (from_board) node_.boards.on_heard(received.from);
  const Address& from = received.from;
  std::visit(Overloaded{
                 [&](Sync& sync) {
                   if (Seat* seat = addressee(sync.task, sync.to, from)) seat->on_sync(std::move(sync), from);
                 },
                 [&](Ask& ask) {
                   if (Seat* seat = addressee(ask.task, ask.to, from)) seat->on_ask(ask);
                 },
                 [&](Suspect& question) {
                   if (Seat* seat = addressee(question.task, question.to, from)) seat->on_suspect(question, from);
                 },
                 [&](Testimony& testimony) {
                   if (Seat* seat = addressee(testimony.task, testimony.to, from)) seat->on_testimony(testimony);
                 },
                 [&](Lacking& lacking) {
                   if (Seat* seat = addressee(lacking.task, lacking.to, from)) seat->on_lacking(lacking);
                 },
                 [&](Ended& ended) {
                   // Another agent may have had it from a board that is lost, and the rest still await an ending.
                   if (from_board || !node_.boards.is_answering(node_.boards.speaker_for(0))) on_ended(ended.task);
                 },
                 [&](Notices& notices) {
                   if (!from_board) return;
                   node_.pool_size = notices.agents;
                   node_.share_of_pool = notices.share;
                   notices_[from] = std::move(notices.notices);
                   wake_to_choose();
                 },
                 [&](Admission& admission) {
                   const auto engagement = engagements_.find(admission.task);
                   if (from_board && engagement != engagements_.end()) engagement->second->on_admission(admission);
                   wake_to_choose();
                 },
                 [&](Drain&) {
                   if (from_board) withdrawal_.leave_for_good("was drained");
                 },
                 [&](Blacklist& caught) {
                   if (from_board) node_.blacklist.insert(caught.volunteers.begin(), caught.volunteers.end());
                 },
                 [&](Refused& refused) { node_.log(LogLevel::warning, refused.reason); },
                 [](auto&) {},
             },
             received.message);
}

void Agent::on(const Closed& closed) {
  // The greeting waits in the socket, and reaches a restarted board the moment it listens.
  if (node_.boards.on_closed(closed.address)) {
    report_to(closed.address);
    wake_to_choose();
  }
  for_each_seat([&](Seat& seat) { seat.on_closed(closed.address); });
}

void Agent::on(const Woken& /*woken*/) {
  timer_.reset();
  if (node_.now < next_beat_) return;
  next_beat_ = node_.now + node_.config.timing.heartbeat;
  on_beat();
}

void Agent::on(RunEnded& ended) {
  // Batch systems signal the commands along with their agent.
  if (signalled_ && ended.outcome == RunOutcome::failed) ended.outcome = RunOutcome::stopped;
  node_.cores.end_run(ended.run);
  for (const Blob& output : ended.outputs) node_.stored.insert(output);
  for (const Piece& piece : ended.pieces) node_.stored.insert(piece.blob);
  if (ended.outcome == RunOutcome::disk_full) node_.disk_full = true;
  if (!ended.lost.empty()) forget_files(ended.lost);
  for_each_seat([&](Seat& seat) { seat.on_run_ended(ended); });
}

void Agent::on(const Transferred& transferred) {
  for_each_seat([&](Seat& seat) { seat.on_transferred(transferred); });
}

void Agent::on(const GraphLoaded& loaded) {
  if (loaded.disk_full) node_.disk_full = true;
  for (const auto& [task, engagement] : engagements_) engagement->on_graph_loaded(loaded);
}

void Agent::on(const GraphGrown& grown) {
  for_each_seat([&](Seat& seat) { seat.on_graph_grown(grown); });
}

void Agent::on(const PlanFound& found) {
  for_each_seat([&](Seat& seat) { seat.on_plan_found(found); });
}

void Agent::on(const FileLost& lost) { forget_files({lost.digest}); }

void Agent::on(const RoomMade& room) { housekeeping_.on_room_made(room.enough); }

void Agent::on(const ShutDown& shut_down) {
  signalled_ = true;
  withdrawal_.leave_for_good("was shut down");
  if (shut_down.at_once) withdrawal_.leave_at_once();
}

void Agent::on(const OwnerSeen& owner) {
  withdrawal_.on_owner(owner.active);
  presence_due_ = true;
}

void Agent::on(const LoadSeen& load) {
  node_.load_index.set(Metric::cpu, load.cpu);
  node_.load_index.set(Metric::memory, load.memory);
  node_.load_index.set(Metric::disk, load.disk);
  node_.load_index.set(Metric::network, load.network);
}

void Agent::on_beat() {
  ++node_.beat;
  node_.cores.on_beat();
  const std::uint64_t resting = engagements_.empty() ? ++beats_without_a_seat_ : 0;
  if (std::ranges::count(beats_before_rest, resting) > 0 && std::ranges::none_of(roles_, &HostedRole::is_busy))
    node_.emit(Rest{});
  if (!engagements_.empty() || node_.beat % idle_beats_between_reports == 0) presence_due_ = true;
  for (const Address& silent : node_.boards.on_beat(node_.config.timing.patience)) {
    node_.emit(HangUp{silent});
    report_to(silent);
    notices_.erase(silent);
  }
  if (std::erase_if(cooling_until_beat_, [this](const auto& task) { return task.second <= node_.beat; }) > 0) {
    presence_due_ = true;
  }
  for (const auto& [task, engagement] : engagements_) engagement->on_beat();
  for (const auto& role : roles_) role->on_beat();
  housekeeping_.on_beat();
}

void Agent::on_ended(TaskId task) {
  for (auto& [board, notices] : notices_) {
    std::erase_if(notices, [task](const Notice& notice) { return notice.task == task; });
  }
  const auto engagement = engagements_.find(task);
  if (engagement == engagements_.end()) return;
  engagement->second->close();
  recently_ended_.push_back(task);
  if (recently_ended_.size() > ended_tasks_remembered) recently_ended_.pop_front();
}

Seat* Agent::addressee(TaskId task, SeatId seat, const Address& from) {
  const auto engagement = engagements_.find(task);
  if (engagement != engagements_.end() && engagement->second->id() == seat) return engagement->second->seat();
  if (std::ranges::find(recently_ended_, task) != recently_ended_.end()) node_.send(from, Ended{task});
  return nullptr;
}

void Agent::forget_files(const std::vector<Digest>& digests) {
  for (const Digest& digest : digests) node_.stored.erase(digest);
  for_each_seat([&](Seat& seat) { seat.on_files_lost(digests); });
  for (const auto& role : roles_) role->on_files_lost(digests);
}

void Agent::make_room() {
  std::unordered_set<Digest> unwanted = node_.stored.digests();
  for_each_seat([&](Seat& seat) { seat.keep_wanted(unwanted); });
  for (const auto& role : roles_) role->keep_wanted(unwanted);
  std::vector<Digest> expendable = housekeeping_.discard_among(unwanted);
  forget_files(expendable);
  node_.emit(MakeRoom{std::move(expendable)});
}

void Agent::advance_withdrawal() {
  if (mode_ == Mode::init) return;
  const bool holds_cores = std::ranges::any_of(engagements_, [this](const auto& entry) {
    return !entry.second->is_applying() && node_.cores.of(entry.second->id()) > 0;
  });
  withdrawal_.advance(holds_cores || !node_.cores.are_idle());
  if (!node_.withdrawing) return;
  for (const auto& [task, engagement] : engagements_) {
    const bool is_member = engagement->mode() > Mode::join_community;
    if (!is_member || withdrawal_.is_overdue()) engagement->leave("its agent " + *node_.withdrawing);
  }
}

void Agent::advance_engagements() {
  // Whoever goes first gets a core that they share.
  std::vector<Engagement*> line;
  for (const auto& [task, engagement] : engagements_) line.push_back(engagement.get());
  if (line.size() > 1) std::ranges::stable_sort(line, std::greater{}, &Engagement::appeal);
  for (std::size_t place = 0; place < line.size(); ++place) line[place]->line_up(place);
  for (Engagement* engagement : line) engagement->advance();

  for (auto engagement = engagements_.begin(); engagement != engagements_.end();) {
    if (!engagement->second->is_over()) {
      ++engagement;
      continue;
    }
    if (const std::uint64_t beats = engagement->second->cooling_beats(); beats > 0) {
      cooling_until_beat_[engagement->first] = node_.beat + beats;
    }
    for (const auto& role : roles_) role->on_left(engagement->first);
    engagement = engagements_.erase(engagement);
    wake_to_choose();
  }

  const auto spare_cores = [this] { return node_.cores_for({.grain = 0s}); };
  if (spare_cores() > spare_cores_) {
    // The tasks that we already serve have the first call on freed cores.
    for_each_seat([](Seat& seat) {
      seat.on_cores_freed();
      seat.advance();
    });
    wake_to_choose();
  }
  spare_cores_ = spare_cores();
}

void Agent::wake_to_choose() {
  if (mode_ == Mode::wait) mode_ = next_mode(mode_, Trigger::news);
}

void Agent::choose_task() {
  mode_ = next_mode(mode_, Trigger::nothing_fits);
  const bool applying =
      std::ranges::any_of(engagements_, [](const auto& entry) { return entry.second->is_applying(); });
  if (applying || node_.withdrawing || node_.disk_full) return;

  if (node_.config.resources.cores == 0) return;  // It only hosts roles.
  const auto is_stored = [this](const Digest& digest) { return node_.stored.contains(digest); };
  const Notice* best = nullptr;
  for (const auto& [board, notices] : notices_) {
    for (const Notice& notice : notices) {
      // One board at a time hands out a task's seats, or each would have a community founded.
      if (node_.boards.speaker_for(notice.home) != board) continue;
      if (engagements_.contains(notice.task) || cooling_until_beat_.contains(notice.task)) continue;
      const Demand& vacancy = notice.vacancy;
      const Resources offer = node_.offer(node_.cores_for(vacancy)).resources;
      if (!vacancy.spare && useful_cores(vacancy, offer) == 0 && std::ranges::none_of(vacancy.sought, is_stored))
        continue;
      if (best == nullptr || appeal_of(notice) > appeal_of(*best)) best = &notice;
    }
  }
  if (best == nullptr) return;
  const TaskId task = best->task;
  const Address& board = node_.boards.speaker_for(best->home);
  beats_without_a_seat_ = 0;
  engagements_[task] = std::make_unique<Engagement>(node_, *best, board);
  spare_cores_ = 0;
  std::erase_if(notices_[board], [task](const Notice& notice) { return notice.task == task; });
}

void Agent::report_to_boards() {
  if (mode_ == Mode::init) return;
  std::vector<SeatReport> seats;
  Mode mode = mode_;
  std::uint32_t free_cores = node_.unseated_cores();
  for (const auto& [task, engagement] : engagements_) {
    if (const auto report = engagement->report()) seats.push_back(*report);
    mode = std::max(mode, engagement->mode());
    if (engagement->is_applying() && !node_.cores.are_shared()) free_cores += node_.cores.of(engagement->id());
  }
  // Going to and from execute is too frequent to be worth a message of its own.
  const bool changed = seats != presence_.seats || free_cores != presence_.agent.free_cores ||
                       std::min(mode, Mode::choose_subtask) != std::min(reported_mode_, Mode::choose_subtask);
  if (!std::exchange(presence_due_, false) && !changed) return;

  const AgentConfig& config = node_.config;
  reported_mode_ = mode;
  ++presence_.sequence;
  node_.load_index.set(Metric::queue, 1 - (static_cast<double>(free_cores) / std::max(config.resources.cores, 1U)));
  presence_.agent = {config.name, config.address, config.resources,       node_.gauge.speed(),
                     mode,        free_cores,     node_.load_index.load()};
  for (const auto& role : roles_) role->describe(presence_.agent);
  if (node_.withdrawing) presence_.agent.resources.cores = 0;
  presence_.seats = std::move(seats);
  for (const Address& board : config.boards) report_to(board);
}

void Agent::report_to(const Address& board) {
  Presence presence = presence_;
  std::erase_if(presence.seats, [&](const SeatReport& report) {
    const auto engagement = engagements_.find(report.task);
    return report.applying && (engagement == engagements_.end() || engagement->second->board() != board);
  });
  node_.send(board, std::move(presence));
  node_.boards.on_asked(board);
}

void Agent::set_timer() {
  if (mode_ == Mode::init) return;
  TimePoint wake = std::min(next_beat_, withdrawal_.next_wake().value_or(next_beat_));
  for_each_seat([&wake](const Seat& seat) { wake = std::min(wake, seat.next_wake().value_or(wake)); });
  for (const auto& role : roles_) wake = std::min(wake, role->next_wake().value_or(wake));
  // A timer that is set too early does no harm, and saves setting it again.
  if (timer_ && *timer_ <= wake) return;
  timer_ = wake;
  node_.emit(WakeAt{wake});
}

}  // namespace artel

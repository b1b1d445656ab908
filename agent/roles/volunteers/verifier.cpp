#include "agent/roles/volunteers/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/hash.hpp"
#include "lib/base/overloaded.hpp"

namespace artel {
namespace {

constexpr std::size_t quoted_command_bytes_max = 80;

/// A volunteer is sent its command in one message.
constexpr std::size_t command_bytes_max = std::size_t{60} << 20U;

std::size_t packed_size(const Command& command) {
  std::size_t bytes = 0;
  const auto count = [&bytes](const std::string& text) { bytes += text.size() + 6; };
  count(command.run);
  for (const auto* list :
       {&command.shell, &command.outputs, &command.listed, &command.confined, &command.empty_folders})
    std::ranges::for_each(*list, count);
  std::ranges::for_each(command.env, count, &Variable::name);
  std::ranges::for_each(command.env, count, &Variable::value);
  for (const Input& input : command.inputs) bytes += input.path.size() + 4 + artel::packed_size(input.blob);
  return bytes;
}

Resources for_trusted_runs(Resources own) {
  own.cores = std::max(own.cores, 1U);
  own.volunteers = true;
  return own;
}

}  // namespace

Verifier::Verifier(Node& node, const VerifierOptions& options)
    : node_(node),
      voting_(options.policy, for_trusted_runs(node.config.resources), node.random.next()),
      reputations_(node.random.next() | 1U),
      dispatcher_(node, voting_, options.answer_bytes_max),
      comparer_(node, for_trusted_runs(node.config.resources).cores) {
  node_.offer_instead(dispatcher_.resources());
}

bool Verifier::take(AgentEvent& event) {
  std::visit(Overloaded{
                 [this](Received& received) { on_received(received); },
                 [this](Closed& closed) { dispatcher_.on_closed(closed.address); },
                 [this](RunEnded& ended) { on_run_ended(ended); },
                 [this](FileArrived& arrived) { dispatcher_.on_arrived(arrived.blob); },
                 [](auto&) {},
             },
             event);
  return false;
}

bool Verifier::serve_volunteer(Received& received) { return dispatcher_.serve(received, has_heard_a_board_); }

bool Verifier::allows(const std::string& volunteer, const Blob& blob, bool is_upload) const {
  return is_upload ? dispatcher_.may_upload(volunteer, blob) : dispatcher_.may_fetch(volunteer, blob);
}

void Verifier::on_received(const Received& received) {
  const auto* sync = std::get_if<ReputationSync>(&received.message);
  if (sync == nullptr || received.role != Role::board) return;
  has_heard_a_board_ = true;
  reputations_.on_answer(received.from, *sync);
  for (const Reputation& reputation : reputations_.merge(sync->changes)) voting_.learn(reputation);
}

void Verifier::on_run_ended(const RunEnded& ended) {
  comparer_.on_run_ended(ended);
  stopping_.erase(ended.run);
  const auto own = own_runs_.extract(ended.run);
  if (!own) return;
  const auto [ticket, id] = own.mapped();
  Workunit& unit = workunits_.at(id);
  if (ended.outcome == RunOutcome::succeeded) {
    unit.outside = ended.outside;
    unit.written = ended.written;
    return comparer_.add(id, unit.run, ticket, {{ended.outputs.begin(), ended.outputs.end()}, ended.pieces}, true);
  }
  // Batch systems signal the commands along with their agent.
  if (ended.outcome != RunOutcome::failed || node_.withdrawing) return voting_.decline(ticket);
  unit.failure = ended.failure;
  unit.failed_here = true;
  voting_.answer(ticket, std::nullopt, node_.clock.now);
}

void Verifier::on_files_lost(const std::vector<Digest>& digests) {
  const std::unordered_set<Digest> lost(digests.begin(), digests.end());
  const auto is_lost = [&lost](const Input& input) { return lost.contains(input.blob.digest); };
  for (const auto& [id, unit] : workunits_) {
    if (std::ranges::any_of(unit.run.command.inputs, is_lost)) end(id, {.outcome = RunOutcome::input_lost});
  }
}

void Verifier::on_left(TaskId task) { accepted_.erase(task); }

void Verifier::on_beat() {
  dispatcher_.on_beat();
  dispatcher_.note_change();  // Seats may have given back cores that are no longer there.
  voting_.look_for_stalls(node_.clock.now);
  boards_are_due_ = true;
}

std::vector<RunEnded> Verifier::stand_in_for_runs() {
  intercept_effects();
  take_answers();
  // A workunit goes only after the decisions that abort its runs. Decisions may retire further ones.
  for (bool again = true; again;) {
    const std::vector<trust::WorkunitId> retired = std::exchange(retired_, {});
    for (const trust::WorkunitId id : retired) voting_.withdraw(id);
    for (trust::Decision& decision : voting_.decide(node_.clock.now))
      std::visit([this](auto& kind) { this->apply(kind); }, decision);
    for (const trust::WorkunitId id : retired) {
      comparer_.forget(id);
      workunits_.erase(id);
    }
    again = !retired_.empty();
  }
  while (stopping_.empty() && !unstarted_.empty())
    node_.effects.emit(std::move(unstarted_.extract(unstarted_.begin()).mapped()));
  if (dispatcher_.take_change()) node_.offer_instead(dispatcher_.resources());
  if (boards_are_due_) tell_boards();
  return std::exchange(ended_, {});
}

void Verifier::keep_wanted(std::unordered_set<Digest>& expendable) const {
  dispatcher_.keep_wanted(expendable);
  for (const auto& [id, unit] : workunits_) {
    if (!unit.is_open) continue;
    comparer_.keep_wanted(id, expendable);
    for (const Input& input : unit.run.command.inputs) expendable.erase(input.blob.digest);
  }
}

void Verifier::intercept_effects() {
  for (AgentEffect& effect : std::exchange(node_.effects.pending, {})) {
    if (!intercept(effect)) node_.effects.emit(std::move(effect));
  }
}

bool Verifier::intercept(AgentEffect& effect) {
  if (auto* start = std::get_if<StartRun>(&effect); start != nullptr && start->verification) {
    if (packed_size(start->command) > command_bytes_max) {
      const std::string reason =
          "its paths and variables take over 60 MiB, which is too much to send to a volunteer; put its files into "
          "directories";
      ended_.push_back({.run = start->run, .outcome = RunOutcome::failed, .failure = {reason}});
      return true;
    }
    const trust::WorkunitId id{++last_workunit_};
    const Verification& verification = *start->verification;
    voting_.offer(id, {.error = verification.error,
                       .needs = verification.needs,
                       .kind = hash_in(index_of(start->task), start->command.run),
                       .estimate = verification.estimate,
                       .command = hash_in(0, start->command.run),
                       .repeats = accepted_[start->task][start->subtask]});
    open_[start->run] = id;
    workunits_[id] = {std::move(*start), node_.clock.now};
    return true;
  }
  if (const auto* stop = std::get_if<StopRun>(&effect); stop != nullptr && open_.contains(stop->run)) {
    end(open_.at(stop->run), {.outcome = RunOutcome::stopped});
    return true;
  }
  const auto* send = std::get_if<Send>(&effect);
  // Whoever hears of the ending should find the reputations up to date.
  if (send != nullptr && std::holds_alternative<Conclude>(send->message)) tell_boards();
  return false;
}

void Verifier::take_answers() {
  for (Dispatcher::Returned& returned : dispatcher_.take_returned()) {
    Workunit& unit = workunits_.at(returned.id);
    if (!returned.failure) {
      comparer_.add(returned.id, unit.run, returned.ticket, std::move(returned.result), false);
      continue;
    }
    if (!unit.failed_here) unit.failure = std::move(returned.failure);
    voting_.decline(returned.ticket);
  }
  for (auto& [id, failure] : comparer_.take_stuck()) {
    failure.reason = "its `compare` command cannot start on the verifier: " + failure.reason;
    end(id, {.failure = std::move(failure)});
  }
  for (const auto& [ticket, answer] : comparer_.take_grouped()) {
    answer ? voting_.answer(ticket, answer, node_.clock.now) : voting_.decline(ticket);
  }
}

void Verifier::apply(const trust::Assign& assign) {
  Workunit& unit = workunits_.at(assign.id);
  if (assign.machine != trust::own_machine) return dispatcher_.assign(assign, unit.run);
  StartRun start = unit.run;
  start.run = node_.effects.new_run();
  start.verification = std::nullopt;
  start.is_logged = !std::exchange(unit.was_run_here, true);  // A claim has one log.
  own_runs_[start.run] = {assign.ticket, assign.id};
  unstarted_.emplace(start.run, std::move(start));
}

void Verifier::apply(const trust::Abort& abort) {
  dispatcher_.abort_run(abort.ticket);
  const auto own = std::ranges::find(own_runs_, abort.ticket, [](const auto& run) { return run.second.ticket; });
  if (own == own_runs_.end()) return;
  const RunId run = own_runs_.extract(own).key();
  if (unstarted_.erase(run) > 0) return;
  stopping_.insert(run);
  node_.effects.emit(StopRun{run});
}

void Verifier::apply(trust::Accept& accept) {
  const RunResult& result = comparer_.result_of(accept.id, accept.answer);
  end(accept.id, {.outcome = RunOutcome::succeeded,
                  .outputs = {result.outputs.begin(), result.outputs.end()},
                  .pieces = result.pieces,
                  .vote = std::move(accept.vote)});
  const StartRun& run = workunits_.at(accept.id).run;
  ++accepted_[run.task][run.subtask];
}

void Verifier::apply(const trust::GiveUp& give_up) {
  Failure failure = workunits_.at(give_up.id).failure.value_or(Failure{"no volunteer could run it"});
  if (give_up.is_erratic) {
    const std::optional<Failure> difference = comparer_.last_difference(give_up.id);
    failure = {.reason = fmt::format("it never gives the same answer twice, so it cannot be verified ({} runs); {}",
                                     give_up.runs,
                                     difference ? fmt::format("its `compare` command ended with {}", difference->reason)
                                                : "make it deterministic, or give it a `compare` command"),
               .stderr_tail = difference.value_or(Failure{}).stderr_tail};
  }
  end(give_up.id, {.failure = std::move(failure)});
}

void Verifier::apply(const trust::Bar& bar) {
  const std::string& command = workunits_.at(bar.id).run.command.run;
  node_.effects.log(
      LogLevel::warning,
      fmt::format("the volunteer {} gave a different answer, and is barred from the command `{}`", bar.volunteer,
                  command.substr(0, std::min(command.find('\n'), quoted_command_bytes_max))));
}

void Verifier::apply(const trust::AddToBlacklist& addition) {
  node_.blacklist.insert(addition.volunteer);
  dispatcher_.note_change();
  if (const Reputation* known = reputations_.find(addition.volunteer); known != nullptr && known->blacklisted) return;
  node_.effects.log(LogLevel::warning,
                    fmt::format("the volunteer {} gave wrong answers to {} commands in a row, and is blacklisted",
                                addition.volunteer, trust::strikes_max));
  boards_are_due_ = true;
}

void Verifier::end(trust::WorkunitId id, RunEnded ended) {
  retired_.push_back(id);
  Workunit& unit = workunits_.at(id);
  if (!std::exchange(unit.is_open, false)) return;
  open_.erase(unit.run.run);
  ended.run = unit.run.run;
  ended.outside = unit.outside;
  ended.written = std::move(unit.written);
  ended.duration = node_.clock.now - unit.since;
  ended_.push_back(std::move(ended));
}

void Verifier::tell_boards() {
  boards_are_due_ = false;
  reputations_.merge(voting_.take_reputations());
  for (const Address& board : node_.config.boards) node_.effects.send(board, reputations_.call(board));
}

}  // namespace artel

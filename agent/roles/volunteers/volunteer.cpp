#include "agent/roles/volunteers/volunteer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "lib/base/overloaded.hpp"
#include "lib/base/text.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

constexpr std::uint32_t transfer_setbacks_max = 3;
/// A digest, a size and what frames them, generously.
constexpr std::size_t bytes_to_name_a_file = 64;

/// Files are put in place outside the sandbox, so no path may lead out of the folder, nor through another file.
bool has_safe_paths(const Command& command) {
  std::set<std::string_view> paths;
  for (const Input& input : command.inputs) paths.insert(input.path);
  paths.insert(command.outputs.begin(), command.outputs.end());
  const auto lies_in_no_other = [&paths](std::string_view path) {
    if (!is_safe_path(path)) return false;
    for (path = parent_of(without_slash(path)); !path.empty(); path = parent_of(path)) {
      if (paths.contains(path) || paths.contains(std::string(path) + '/')) return false;
    }
    return true;
  };
  const auto is_output = [&](const std::string& path) { return std::ranges::count(command.outputs, path) > 0; };
  return std::ranges::all_of(command.listed, is_output) && std::ranges::all_of(paths, lies_in_no_other) &&
         std::ranges::all_of(command.empty_folders, lies_in_no_other);
}

bool fits_a_message(const RunEnded& ended) {
  std::size_t bytes = bytes_to_name_a_file * (ended.outputs.size() + ended.pieces.size() + 2);
  for (const Piece& piece : ended.pieces) bytes += piece.path.size();
  return bytes <= volunteer_message_bytes_max;
}

}  // namespace

Volunteer::Volunteer(Node& node) : node_(node), instance_(node.random.next()), choice_(node.random.next()) {
  node.offer_instead(within_volunteer_limits(node.config.resources));
}

bool Volunteer::take(AgentEvent& event) {
  std::visit(Overloaded{
                 [this](Received& received) { on_received(received); },
                 [this](Closed& closed) { on_closed(closed.address); },
                 [this](RunEnded& ended) { on_run_ended(ended); },
                 [this](Transferred& transferred) { on_transferred(transferred); },
                 [](auto&) {},
             },
             event);
  return false;
}

void Volunteer::on_received(Received& received) {
  if (received.role == Role::board) {
    if (const auto* referral = std::get_if<Referral>(&received.message)) on_referral(*referral);
    return;
  }
  if (received.role != Role::agent || received.from != verifier_) return;
  silent_beats_ = 0;
  std::visit(Overloaded{
                 [this](Assignment& assignment) { take_on(std::move(assignment)); },
                 [this](UploadRequest& request) { upload(request); },
                 [this](TicketsClosed& closed) {
                   for (const std::uint64_t ticket : closed.tickets) drop(ticket);
                 },
                 [](auto&) {},
             },
             received.message);
}

void Volunteer::on_closed(const Address& address) {
  if (address != verifier_) return;
  std::erase(verifiers_, address);
  node_.effects.emit(HangUp{address});
  leave_verifier();
}

void Volunteer::on_run_ended(const RunEnded& ended) {
  const auto found = std::ranges::find(jobs_, ended.run, [](const auto& job) { return job.second.run; });
  if (found == jobs_.end()) return;
  Job& job = found->second;
  job.run.reset();
  if (ended.outcome == RunOutcome::input_lost && ++job.failed_transfers < transfer_setbacks_max)
    return order_inputs(job);
  if (ended.outcome == RunOutcome::failed || ended.outcome == RunOutcome::unable)
    return send_result(job, {.failure = ended.failure});
  if (ended.outcome != RunOutcome::succeeded) return decline(job, "the volunteer's disk failed it");
  if (!fits_a_message(ended)) return decline(job, "it makes more files than a volunteer may hand in");
  send_result(job, {.outputs = {ended.outputs.begin(), ended.outputs.end()}, .pieces = ended.pieces});
}

void Volunteer::on_transferred(const Transferred& transferred) {
  const bool is_done = transferred.outcome == TransferOutcome::done;
  const auto fetch = fetches_.extract(transferred.transfer);
  if (fetch) {
    being_fetched_.erase(fetch.mapped().digest);
    if (is_done) node_.stored.insert(fetch.mapped());
    if (transferred.outcome == TransferOutcome::disk_full) node_.disk_full = true;
  }
  for (auto& [ticket, job] : jobs_) {
    const bool was_awaited =
        fetch ? job.awaited.contains(fetch.mapped().digest) : job.uploads.erase(transferred.transfer) > 0;
    if (!was_awaited) continue;
    if (is_done && fetch) job.awaited.erase(fetch.mapped().digest);
    if (!is_done && ++job.failed_transfers == transfer_setbacks_max)
      decline(job, "its files cannot be moved to or from the volunteer");
  }
}

void Volunteer::on_beat() {
  if (!verifier_) return;
  if (++silent_beats_ > node_.clock.timing.patience) return on_closed(Address(*verifier_));
  report();
  for (auto& [ticket, job] : jobs_) {
    if (!job.awaited.empty()) order_inputs(job);
    if (job.answer && job.uploads.empty()) node_.effects.send(*verifier_, *job.answer);
  }
}

void Volunteer::advance() {
  const bool is_willing = !node_.withdrawing && !node_.disk_full && !blacklisted_;
  if (verifier_ && !is_willing) {
    node_.effects.send(*verifier_, VolunteerHeartbeat{.instance = instance_, .resources = {.cores = 0}});
    leave_verifier();
  } else if (!verifier_ && is_willing && !verifiers_.empty()) {
    verifier_ = verifiers_[choice_ % verifiers_.size()];
    silent_beats_ = 0;
    node_.effects.log(LogLevel::info, fmt::format("volunteering with the verifier at {}", *verifier_));
    report();
  }
  for (auto& [ticket, job] : jobs_) {
    if (!job.run && !job.answer && job.awaited.empty() && node_.cores.can_run(job.assignment.needs)) start(job);
  }
}

void Volunteer::describe(AgentInfo& agent) const {
  if (!jobs_.empty()) agent.mode = Mode::execute;
}

void Volunteer::keep_wanted(std::unordered_set<Digest>& expendable) const {
  for (const auto& [ticket, job] : jobs_) {
    for (const Input& input : job.assignment.command.inputs) expendable.erase(input.blob.digest);
    if (!job.answer) continue;
    for (const Blob& output : job.answer->outputs) expendable.erase(output.digest);
    for (const Piece& piece : job.answer->pieces) expendable.erase(piece.blob.digest);
  }
}

void Volunteer::on_referral(const Referral& referral) {
  verifiers_ = referral.verifiers;
  if (!referral.blacklisted || std::exchange(blacklisted_, true)) return;
  node_.effects.log(LogLevel::warning,
                    "this credential gave a wrong answer, and is blacklisted; it will get no more work");
}

void Volunteer::take_on(Assignment assignment) {
  const auto [found, is_new] = jobs_.try_emplace(assignment.ticket);
  if (!is_new) return;
  Job& job = found->second;
  job.assignment = std::move(assignment);
  const Command& command = job.assignment.command;
  if (!has_safe_paths(command)) return decline(job, "one of its paths is not safe on a volunteer");
  if (!satisfies(node_.config.resources, job.assignment.needs))
    return decline(job, "the volunteer lacks what it needs");
  std::uint64_t room = node_.config.limits.disk.value_or(std::numeric_limits<std::uint64_t>::max());
  for (const Input& input : command.inputs) {
    if (input.blob.size > room) {
      return decline(job, fmt::format("its inputs are more than the volunteer's --disk {}",
                                      format_size(node_.config.limits.disk.value_or(room))));
    }
    room -= input.blob.size;
  }
  order_inputs(job);
}

void Volunteer::upload(const UploadRequest& request) {
  const auto found = jobs_.find(request.ticket);
  if (found == jobs_.end() || !found->second.answer || !found->second.uploads.empty()) return;
  for (const Blob& file : request.files) {
    node_.effects.emit(Upload{*found->second.uploads.insert(node_.effects.new_transfer()).first, file, *verifier_});
  }
}

void Volunteer::drop(std::uint64_t ticket) {
  const auto job = jobs_.extract(ticket);
  if (!job) return;
  if (job.mapped().run) node_.effects.emit(StopRun{*job.mapped().run});
  for (const TransferId upload : job.mapped().uploads) node_.effects.emit(StopTransfer{upload});
  if (!jobs_.empty()) return;
  for (const auto& [fetch, blob] : std::exchange(fetches_, {})) node_.effects.emit(StopTransfer{fetch});
  being_fetched_.clear();
}

void Volunteer::order_inputs(Job& job) {
  job.awaited.clear();
  for (const auto& [path, blob] : job.assignment.command.inputs) {
    if (node_.stored.contains(blob.digest)) continue;
    job.awaited.insert(blob.digest);
    if (!being_fetched_.insert(blob.digest).second) continue;
    const TransferId transfer = node_.effects.new_transfer();
    fetches_[transfer] = blob;
    node_.effects.emit(Fetch{transfer, blob, *verifier_});
  }
}

void Volunteer::start(Job& job) {
  const Assignment& assignment = job.assignment;
  job.run = node_.effects.new_run();
  node_.cores.begin_run(*job.run, {}, assignment.needs, node_.clock.now, {});
  StartRun start{
      .run = *job.run, .task = assignment.task, .subtask = assignment.subtask, .command = assignment.command};
  start.command.warm.reset();  // With no seat, nothing would end the process.
  start.command.env.push_back({"ARTEL_AGENT", node_.config.name});
  start.is_logged = false;
  node_.effects.emit(std::move(start));
}

void Volunteer::send_result(Job& job, ResultReport answer) {
  answer.ticket = job.assignment.ticket;
  job.awaited.clear();
  node_.effects.send(*verifier_, job.answer.emplace(std::move(answer)));
}

void Volunteer::leave_verifier() {
  while (!jobs_.empty()) drop(jobs_.begin()->first);
  verifier_.reset();
}

void Volunteer::report() {
  VolunteerHeartbeat heartbeat{instance_, node_.config.resources, node_.speed_meter.speed()};
  for (const auto& [ticket, job] : jobs_) heartbeat.tickets.push_back(ticket);
  node_.effects.send(*verifier_, std::move(heartbeat));
}

}  // namespace artel

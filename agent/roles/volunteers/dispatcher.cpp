#include "agent/roles/volunteers/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

// Of the words with which a volunteer reports a failure.
constexpr std::size_t reason_bytes_max = 512;
constexpr std::size_t quoted_stderr_bytes_max = 4096;
/// Of the tags of all volunteers together, which go into journals.
constexpr std::size_t combined_tags_max = 1024;

}  // namespace

bool Dispatcher::serve(Received& received, bool is_open) {
  const auto* heartbeat = std::get_if<VolunteerHeartbeat>(&received.message);
  auto* answer = std::get_if<ResultReport>(&received.message);
  if (heartbeat != nullptr && is_open) on_heartbeat(received, *heartbeat);
  if (answer != nullptr) on_result(received, *answer);
  return heartbeat != nullptr || answer != nullptr;
}

void Dispatcher::on_closed(const Address& connection) {
  remove_machines_if([&connection](const Machine& machine) { return machine.connection == connection; });
}

void Dispatcher::on_arrived(const Blob& blob) {
  node_.stored.insert(blob);
  for (const trust::Ticket ticket : tickets_awaiting(blob)) {
    awaited_.erase({blob.digest, ticket});
    AssignedRun& assigned = assigned_.at(ticket);
    assigned.awaited.erase(blob.digest);
    if (assigned.awaited.empty()) close(ticket, std::nullopt);
  }
}

void Dispatcher::on_beat() {
  for (auto& [id, machine] : machines_) ++machine.silent_beats;
  remove_machines_if([this](const Machine& machine) { return machine.silent_beats > node_.clock.timing.patience; });
}

void Dispatcher::assign(const trust::Assign& assign, const StartRun& run) {
  Machine& machine = machines_.at(assign.machine);
  machine.tickets.insert(assign.ticket);
  for (const Input& input : run.command.inputs) ++given_[{machine.key.first, input.blob.digest, input.blob.size}];
  send_assignment(assign.ticket, assigned_[assign.ticket] = {assign.machine, assign.id, &run});
}

void Dispatcher::abort_run(trust::Ticket ticket) {
  const auto assigned = assigned_.extract(ticket);
  if (!assigned) return;
  Machine& machine = machines_.at(assigned.mapped().machine);
  machine.tickets.erase(ticket);
  for (const Input& input : assigned.mapped().run->command.inputs) {
    const auto given = given_.find({machine.key.first, input.blob.digest, input.blob.size});
    if (--given->second == 0) given_.erase(given);
  }
  for (const auto& [digest, size] : assigned.mapped().awaited) awaited_.erase({digest, ticket});
  node_.effects.send(machine.connection, TicketsClosed{{index_of(ticket)}});
}

bool Dispatcher::may_fetch(const std::string& volunteer, const Blob& blob) const {
  return given_.contains({volunteer, blob.digest, blob.size});
}

bool Dispatcher::may_upload(const std::string& volunteer, const Blob& blob) const {
  return std::ranges::any_of(tickets_awaiting(blob),
                             [&](trust::Ticket ticket) { return is_assigned_to(ticket, volunteer); });
}

void Dispatcher::keep_wanted(std::unordered_set<Digest>& expendable) const {
  for (const auto& [ticket, assigned] : assigned_) {
    for (const Input& input : assigned.run->command.inputs) expendable.erase(input.blob.digest);
    for (const Blob& file : assigned.result.value_or(RunResult{}).files()) expendable.erase(file.digest);
  }
}

Resources Dispatcher::resources() const {
  Resources all{.cores = 0, .volunteers = true};
  std::set<std::string> tags;
  for (const auto& [id, machine] : machines_) {
    if (voting_.reputation_of(machine.key.first).blacklisted) continue;
    all.add(machine.resources);
    if (tags.size() < combined_tags_max) tags.insert(machine.resources.tags.begin(), machine.resources.tags.end());
  }
  all.tags.assign(tags.begin(), tags.end());
  return all;
}

bool Dispatcher::is_assigned_to(trust::Ticket ticket, const std::string& volunteer) const {
  const auto assigned = assigned_.find(ticket);
  return assigned != assigned_.end() && machines_.at(assigned->second.machine).key.first == volunteer;
}

std::vector<trust::Ticket> Dispatcher::tickets_awaiting(const Blob& blob) const {
  std::vector<trust::Ticket> tickets;
  for (auto entry = awaited_.lower_bound({blob.digest, {}}); entry != awaited_.end() && entry->first == blob.digest;
       ++entry) {
    if (assigned_.at(entry->second).awaited.at(blob.digest) == blob.size) tickets.push_back(entry->second);
  }
  return tickets;
}

void Dispatcher::on_heartbeat(const Received& received, const VolunteerHeartbeat& heartbeat) {
  const VolunteerKey key{received.sender, heartbeat.instance};
  if (heartbeat.resources.cores == 0)
    return remove_machines_if([&key](const Machine& machine) { return machine.key == key; });
  if (!machine_ids_.contains(key)) {
    if (is_at_agent_limit(machine_ids_, key.first)) return;
    const trust::MachineId id = machine_ids_[key] = trust::MachineId{++last_machine_};
    const Machine& machine = machines_[id] = {.key = key, .resources = within_volunteer_limits(heartbeat.resources)};
    voting_.add_machine(id, key.first, machine.resources, within_volunteer_limits(heartbeat.speed));
    has_changed_ = true;
  }
  Machine& machine = machines_.at(machine_ids_.at(key));
  machine.connection = received.from;
  machine.silent_beats = 0;

  TicketsClosed closed;
  std::set<trust::Ticket> lost = machine.tickets;
  for (const std::uint64_t ticket : heartbeat.tickets) {
    if (lost.erase(trust::Ticket{ticket}) == 0) closed.tickets.push_back(ticket);
  }
  node_.effects.send(machine.connection, std::move(closed));
  for (const trust::Ticket ticket : lost) {
    if (AssignedRun& assigned = assigned_.at(ticket); node_.clock.beat > assigned.sent_at_beat + 1)
      send_assignment(ticket, assigned);
  }
}

void Dispatcher::on_result(const Received& received, ResultReport& answer) {
  const trust::Ticket ticket{answer.ticket};
  if (!is_assigned_to(ticket, received.sender))
    return node_.effects.send(received.from, TicketsClosed{{answer.ticket}});
  if (std::optional<Failure>& failure = answer.failure) {
    return close(ticket, Failure{fmt::format("{} (on the volunteer {})", failure->reason.substr(0, reason_bytes_max),
                                             received.sender),
                                 failure->exit_code, failure->stderr_tail.substr(0, quoted_stderr_bytes_max)});
  }

  AssignedRun& assigned = assigned_.at(ticket);
  if (!assigned.result) {
    RunResult result{std::move(answer.outputs), std::move(answer.pieces)};
    if (auto flaw = flaw_in(result, assigned.run->command)) return close(ticket, Failure{std::move(*flaw)});
    for (const Blob& file : result.files()) {
      if (node_.stored.contains(file)) continue;
      assigned.awaited[file.digest] = file.size;
      awaited_.emplace(file.digest, ticket);
    }
    assigned.result = std::move(result);
  }
  if (assigned.awaited.empty()) return close(ticket, std::nullopt);
  UploadRequest request{answer.ticket};
  for (const auto& [digest, size] : assigned.awaited) request.files.push_back({digest, size});
  node_.effects.send(received.from, std::move(request));
}

std::optional<std::string> Dispatcher::flaw_in(const RunResult& result, const Command& command) const {
  const auto is_listed = [&command](const Piece& piece) {
    return is_safe_path(piece.path) && std::ranges::any_of(command.listed, [&](const std::string& listed) {
             return piece.path.starts_with(listed);
           });
  };
  if (result.outputs.size() != command.outputs.size() || !std::ranges::all_of(result.pieces, is_listed) ||
      std::ranges::adjacent_find(result.pieces, std::greater_equal(), &Piece::path) != result.pieces.end()) {
    return "a volunteer handed in other files than the subtask declares";
  }
  std::uint64_t room = answer_bytes_max_;
  std::map<Digest, std::uint64_t> sizes;
  for (const Blob& file : result.files()) {
    if (sizes.try_emplace(file.digest, file.size).first->second != file.size)
      return "a volunteer misstated a file's size";
    if (file.size > room)
      return fmt::format("its outputs are more than the verifier's --answer-limit {}", format_size(answer_bytes_max_));
    room -= file.size;
  }
  return std::nullopt;
}

void Dispatcher::send_assignment(trust::Ticket ticket, AssignedRun& assigned) {
  const StartRun& run = *assigned.run;
  assigned.sent_at_beat = node_.clock.beat;
  node_.effects.send(machines_.at(assigned.machine).connection,
                     Assignment{index_of(ticket), run.task, run.subtask, run.verification->needs, run.command});
}

void Dispatcher::close(trust::Ticket ticket, std::optional<Failure> failure) {
  AssignedRun& assigned = assigned_.at(ticket);
  returned_.push_back({ticket, assigned.id, std::move(assigned.result).value_or(RunResult{}), std::move(failure)});
  abort_run(ticket);
}

void Dispatcher::remove_machines_if(const std::function<bool(const Machine&)>& is_gone) {
  std::erase_if(machines_, [&](const auto& entry) {
    const Machine& machine = entry.second;
    if (!is_gone(machine)) return false;
    while (!machine.tickets.empty()) abort_run(*machine.tickets.begin());
    voting_.remove_machine(entry.first);
    machine_ids_.erase(machine.key);
    return has_changed_ = true;
  });
}

}  // namespace artel

#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "agent/node/node.hpp"
#include "agent/roles/volunteers/comparer.hpp"
#include "lib/trust/voting.hpp"

namespace artel {

/// A verifier's dealings with its volunteers: who is there, what each was given, and which files may cross. Nothing
/// that they send is taken on trust.
class Dispatcher {
 public:
  /// An answer whose files are all here, or a failure.
  struct Returned {
    trust::Ticket ticket{};
    trust::WorkunitId id{};
    RunResult result;
    std::optional<Failure> failure;
  };

  Dispatcher(Node& node, trust::Voting& voting, std::uint64_t answer_bytes_max)
      : node_(node), voting_(voting), answer_bytes_max_(answer_bytes_max) {}

  /// False if a volunteer may not send such a message. Unless `is_open`, nobody is taken on.
  bool serve(Received& received, bool is_open);
  void on_closed(const Address& connection);
  void on_arrived(const Blob& blob);
  void on_beat();

  /// `run` must stay where it is until the ticket is handed in or aborted.
  void assign(const trust::Assign& assign, const StartRun& run);
  void abort_run(trust::Ticket ticket);
  std::vector<Returned> take_returned() { return std::exchange(returned_, {}); }

  bool may_fetch(const std::string& volunteer, const Blob& blob) const;
  bool may_upload(const std::string& volunteer, const Blob& blob) const;
  void keep_wanted(std::unordered_set<Digest>& expendable) const;

  /// Whether anybody has come or gone since the last call.
  bool take_change() { return std::exchange(has_changed_, false); }
  void note_change() { has_changed_ = true; }
  /// All that the volunteers in good standing have, together.
  Resources resources() const;

 private:
  struct Machine {
    VolunteerKey key;
    Address connection;
    Resources resources;
    std::uint32_t silent_beats = 0;
    std::set<trust::Ticket> tickets;
  };
  /// A run that a volunteer has in hand.
  struct AssignedRun {
    trust::MachineId machine{};
    trust::WorkunitId id{};
    const StartRun* run = nullptr;
    std::uint64_t sent_at_beat = 0;
    std::optional<RunResult> result;
    std::map<Digest, std::uint64_t> awaited;  // With their sizes.
  };

  bool is_assigned_to(trust::Ticket ticket, const std::string& volunteer) const;
  /// Those whose answers name this file with its true size.
  std::vector<trust::Ticket> tickets_awaiting(const Blob& blob) const;
  void on_heartbeat(const Received& received, const VolunteerHeartbeat& heartbeat);
  void on_result(const Received& received, ResultReport& answer);
  std::optional<std::string> flaw_in(const RunResult& result, const Command& command) const;
  void send_assignment(trust::Ticket ticket, AssignedRun& assigned);
  void close(trust::Ticket ticket, std::optional<Failure> failure);
  void remove_machines_if(const std::function<bool(const Machine&)>& is_gone);

  Node& node_;
  trust::Voting& voting_;
  std::uint64_t answer_bytes_max_;
  std::map<VolunteerKey, trust::MachineId> machine_ids_;
  std::map<trust::MachineId, Machine> machines_;
  std::map<trust::Ticket, AssignedRun> assigned_;
  /// In how many assigned runs a volunteer has each input, by its digest and size.
  std::map<std::tuple<std::string, Digest, std::uint64_t>, std::uint32_t> given_;
  std::set<std::pair<Digest, trust::Ticket>> awaited_;
  std::vector<Returned> returned_;
  std::uint64_t last_machine_ = 0;
  bool has_changed_ = false;
};

}  // namespace artel

#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_set>
#include <vector>

#include "agent/roles/hosted_role.hpp"

namespace artel {

/// What an agent with a volunteer's credential does in place of taking seats: it finds a verifier, runs what that one
/// assigns, and hands the answers in.
class Volunteer : public HostedRole {
 public:
  explicit Volunteer(Node& node);

  bool take(AgentEvent& event) override;
  void on_beat() override;
  void advance() override;
  void describe(AgentInfo& agent) const override;
  bool is_busy() const override { return verifier_.has_value(); }
  void keep_wanted(std::unordered_set<Digest>& expendable) const override;

 private:
  struct Job {
    Assignment assignment;
    std::set<Digest> awaited;
    std::optional<RunId> run;
    std::optional<ResultReport> answer;
    std::set<TransferId> uploads;
    std::uint32_t failed_transfers = 0;
  };

  void on_received(Received& received);
  void on_closed(const Address& address);
  void on_run_ended(const RunEnded& ended);
  void on_transferred(const Transferred& transferred);
  void on_referral(const Referral& referral);
  void take_on(Assignment assignment);
  void upload(const UploadRequest& request);
  void drop(std::uint64_t ticket);
  void order_inputs(Job& job);
  void start(Job& job);
  void send_result(Job& job, ResultReport answer);
  void decline(Job& job, std::string reason) { send_result(job, {.failure = Failure{std::move(reason)}}); }
  void leave_verifier();
  void report();

  Node& node_;
  std::uint64_t instance_;
  std::vector<Address> verifiers_;
  std::optional<Address> verifier_;
  std::size_t choice_;  // Among the verifiers.
  std::uint32_t silent_beats_ = 0;
  bool blacklisted_ = false;
  std::map<std::uint64_t, Job> jobs_;
  std::map<TransferId, Blob> fetches_;
  std::set<Digest> being_fetched_;
};

}  // namespace artel

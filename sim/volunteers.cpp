#include "sim/volunteers.hpp"

#include <fmt/format.h>

namespace artel::sim {

AgentMachine& add_verifier(Cluster& cluster, const VerifierOptions& options, Resources own) {
  own.volunteers = true;
  AgentMachine& machine = cluster.add_agent(std::move(own));
  machine.roles.verifier = options;
  machine.start();
  return machine;
}

AgentMachine& add_volunteer(Cluster& cluster, const std::string& credential, Resources resources) {
  resources.volunteers = true;
  const std::string name = fmt::format("volunteer-{}", cluster.agents.size() + 1);
  AgentMachine& machine = cluster.agents.emplace_back(cluster.world, name, std::move(resources), Role::volunteer);
  machine.credential = credential.empty() ? name : credential;
  machine.roles.volunteer = true;
  machine.start();
  return machine;
}

Workload with_verify(Workload workload, double error) {
  for (Rule& rule : workload.task.rules) {
    rule.needs.volunteers = true;
    rule.verify = error;
  }
  return workload;
}

bool is_for_volunteers(const Ledger& ledger) { return ledger.workload.task.rules.front().needs.volunteers; }

bool is_idle_talk_of_volunteers(const Message& message) {
  if (const auto* shift = std::get_if<Shift>(&message)) return shift->tickets.empty();
  if (const auto* dismissal = std::get_if<Dismissal>(&message)) return dismissal->tickets.empty();
  return std::holds_alternative<Referral>(message) || std::holds_alternative<Hearsay>(message);
}

}  // namespace artel::sim

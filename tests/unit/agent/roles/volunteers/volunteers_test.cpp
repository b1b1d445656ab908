#include "tests/unit/story.hpp"

namespace artel::sim {
namespace {

AgentMachine& add_verifier(Cluster& cluster, const VerifierOptions& options) {
  AgentMachine& machine = cluster.add_agent({.volunteers = true});
  machine.roles.verifier = options;
  machine.start();
  return machine;
}

AgentMachine& add_volunteer(Cluster& cluster, const std::string& credential) {
  const std::string name = "volunteer-" + std::to_string(cluster.agents.size() + 1);
  AgentMachine& machine =
      cluster.agents.emplace_back(cluster.world, name, Resources{.volunteers = true}, Role::volunteer);
  machine.credential = credential;
  machine.roles.volunteer = true;
  machine.start();
  return machine;
}

/// As `verify` does in a task file.
Workload with_verify(Workload workload, double error) {
  for (Rule& rule : workload.task.rules) {
    rule.needs.volunteers = true;
    rule.verify = error;
  }
  return workload;
}

/// Each subtask reads the one before it, and runs the command that its letter stands for.
Workload chain_of(std::string_view commands) {
  Workload workload;
  std::map<char, RuleId> rules;
  for (const char command : commands) {
    if (!rules.contains(command)) rules[command] = workload.add_rule(std::string(1, command));
    Subtask subtask{.rule = rules[command]};
    if (!workload.task.subtasks.empty()) subtask.inputs = workload.task.subtasks.back().outputs;
    workload.add(std::move(subtask), 1, {});
  }
  workload.want_the_leaves();
  return workload;
}

bool always_lies(SubtaskId /*subtask*/) { return true; }

std::map<std::string, Digest> digests_in(const Ending& ending) {
  std::map<std::string, Digest> digests;
  for (const ResultFile& result : ending.manifest) digests[result.path] = result.blob.digest;
  return digests;
}

std::map<std::string, Digest> true_results_of(Workload workload) {
  Story honest(1);
  honest.submit(std::move(workload));
  return digests_in(honest.finish());
}

/// Who the boards are told is blacklisted.
struct Blacklistings : std::set<std::string> {
  explicit Blacklistings(Cluster& cluster) {
    cluster.world.network.filter = [this](const Machine&, const Machine&, const Message& message) {
      if (const auto* sync = std::get_if<ReputationSync>(&message)) {
        for (const Reputation& reputation : sync->changes) {
          if (reputation.blacklisted) insert(reputation.name);
        }
      }
      return true;
    };
  }
};

}  // namespace

TEST_CASE("a coupled task comes out right among saboteurs, lost messages and crashes") {
  const Workload workload = strips(4, 4, true, {.work = 300ms});
  const auto truth = true_results_of(workload);
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    Cluster cluster(seed, 1 + (seed % 2));
    const Blacklistings blacklist(cluster);
    cluster.world.network.encode_messages = seed == 1;
    cluster.note_fault();
    const VerifierOptions options{{.scheme = static_cast<trust::Scheme>(seed % 3)}};
    add_verifier(cluster, options);
    if (seed % 4 == 0) add_verifier(cluster, options);
    for (int number = 0; number < 10; ++number) {
      AgentMachine& volunteer = add_volunteer(cluster, (number % 5 == 0 ? "evil" : "good") + std::to_string(number));
      if (number % 5 == 0) volunteer.lies = always_lies;
    }
    cluster.start_agents(1);
    cluster.run_for(3s);

    NetworkFaults& faults = cluster.world.network.faults;
    faults.loss = faults.duplication = faults.delay = 0.05;
    const TaskId task = cluster.user.submit(with_verify(workload, 0.001));
    for (int fault = 0; fault < 4; ++fault) {
      cluster.run_for(1s);
      Random& random = cluster.world.random;
      AgentMachine& victim = cluster.agents[fault == 2 ? 0 : random.below(cluster.agents.size())];
      victim.crash(random.chance(0.5));
      if (random.chance(0.5)) victim.start();
    }
    auto filter = cluster.world.network.filter;
    cluster.heal();
    cluster.world.network.filter = std::move(filter);
    cluster.run_to_the_end();

    CHECK(digests_in(*cluster.ledger(task).ending) == truth);
    CHECK(std::ranges::all_of(blacklist, [](const std::string& name) { return name.starts_with("evil"); }));
    for (const auto& runs : cluster.ledger(task).runs)
      CHECK(std::ranges::count(runs, cluster.agents.back().name, &RunRecord::agent) == 0);
  }
}

TEST_CASE("a restarted verifier does again what it had taken from a saboteur before") {
  const Workload workload = chain_of("aaaaaabc");
  Story story(0);
  AgentMachine& verifier = add_verifier(story, {{.check_rate = 0}});
  add_volunteer(story, "evil").lies = [](SubtaskId subtask) { return index_of(subtask) > 0; };
  story.submit(with_verify(workload, 0.3));
  story.wait_for_start(4);
  story.kill(verifier);
  verifier.start();

  CHECK(digests_in(story.finish()) == true_results_of(workload));
  CHECK(story.count("blacklisted", "evil") == 1);
  CHECK(story.count("finished") >= 8 + 2);
}

TEST_CASE("a volunteer whose machine differs on one command goes on with the others, task after task") {
  const Workload workload = chain_of("aaaabbbb");
  Story story(0);
  const Blacklistings blacklist(story);
  add_verifier(story, {{.check_rate = 0}});
  add_volunteer(story, "ann");
  AgentMachine& odd = add_volunteer(story, "odd");
  odd.lies = [](SubtaskId subtask) { return index_of(subtask) < 4; };
  story.run_for(3s);
  for (std::size_t round = 0; round <= trust::strikes_max; ++round) {
    story.submit(with_verify(workload, 0.1));
    const auto& ending = story.ledger(story.task).ending;
    REQUIRE(story.run_until([&] { return ending.has_value(); }, 5min));
    CHECK(digests_in(*ending) == true_results_of(workload));
    CHECK(story.runs_on(odd) == (round == 0 ? 1 + 4 : 4));
  }
  story.finish();
  CHECK(blacklist.empty());
}

TEST_CASE("a board accepts no ending that rests on a saboteur of whom only it has heard") {
  const Workload workload = strips(1, 3, false, {});
  Story story(0);
  AgentMachine& verifier = add_verifier(story, {{.check_rate = 0}});
  AgentMachine& evil = add_volunteer(story, "evil");
  evil.lies = [](SubtaskId subtask) { return index_of(subtask) > 0; };
  story.submit(with_verify(workload, 0.3));
  story.wait_for_start(2);

  story.world.network.filter = [&](const Machine&, const Machine& to, const Message& message) {
    return !(&to == &verifier && std::holds_alternative<ReputationSync>(message)) &&
           !std::holds_alternative<Referral>(message);
  };
  story.board.on_received(
      {"another verifier", Role::agent, ReputationSync{.changes = {{.name = "evil", .blacklisted = true}}}});
  story.run_for(3s);
  CHECK(!story.ledger(story.task).ending);
  story.heal();
  add_volunteer(story, "good");
  CHECK(digests_in(story.finish()) == true_results_of(workload));
}

TEST_CASE("a volunteer's answer counts only if it is what the subtask declares, and its own") {
  Story story(0);
  AgentMachine& verifier = add_verifier(story, {{.check_rate = 0}});
  AgentMachine& volunteer = add_volunteer(story, "ann");
  std::vector<std::uint64_t> tickets;
  std::size_t upload_requests = 0;
  story.world.network.filter = [&](const Machine&, const Machine&, const Message& message) {
    if (const auto* assignment = std::get_if<Assignment>(&message)) tickets.push_back(assignment->ticket);
    upload_requests += std::holds_alternative<UploadRequest>(message) ? 1 : 0;
    return true;
  };
  story.submit(with_verify(bag(1, {}), 0.3));
  story.wait_for_start(0);
  const auto hand_in = [&](const std::string& sender, ResultReport answer) {
    answer.ticket = tickets.at(0);
    verifier.on_received({volunteer.address, Role::volunteer, std::move(answer), sender});
  };
  const Blob forged{digest_from(1), 1};
  hand_in("eve", {.outputs = {forged}});
  SUBCASE("too many") { hand_in("ann", {.outputs = {forged, forged}}); }
  SUBCASE("a stray piece") { hand_in("ann", {.outputs = {forged}, .pieces = {{"../escape", forged}}}); }
  SUBCASE("too large") { hand_in("ann", {.outputs = {{forged.digest, ~std::uint64_t{0}}}}); }

  CHECK(digests_in(story.finish()) == true_results_of(bag(1, {})));
  CHECK(upload_requests == 0);
}

}  // namespace artel::sim

#include "sim/sweep/population.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <queue>
#include <set>
#include <string>
#include <unordered_map>

#include "lib/base/table.hpp"
#include "lib/trust/voting.hpp"

namespace artel::sim {
namespace {

using trust::Answer;
using trust::MachineId;
using trust::Ticket;
using trust::WorkunitId;

constexpr Answer truth{0};
constexpr Answer lie{1};
constexpr Answer other_bytes{2};
/// As a verifier's beat does.
constexpr Duration between_looks_for_stalls = 1s;

template <class Event>
using Schedule = std::priority_queue<Event, std::vector<Event>, std::greater<>>;

bool is_grouped(const Population& population) {
  return population.strategy == Strategy::grouped || population.strategy == Strategy::rerolling;
}

bool chooses_to_lie(const Population& population, std::uint64_t subtask, Random& random) {
  if (is_grouped(population)) return false;  // Their lies are counted once it is known who voted.
  return population.strategy == Strategy::concerted ? Random(subtask).chance(population.lie_rate)
                                                    : random.chance(population.lie_rate);
}

/// Stands in for the volunteers, for the seat that offers work, and for the journal that invalidates a saboteur's.
class CredibilitySimulation {
 public:
  CredibilitySimulation(const Population& population, const trust::Policy& policy, std::uint64_t seed, Totals& totals)
      : population_(population),
        totals_(totals),
        random_(seed),
        voting_(policy, {.cores = population.own_seconds ? 1U : 0U}, ~seed) {
    for (const ModelVolunteer& member : population.members) add_machine(member);
  }

  void run_task() {
    const TimePoint start = now_;
    ++task_;
    subtasks_.assign(population_.subtasks, {});
    for (std::size_t index = 0; index < subtasks_.size(); ++index) {
      subtasks_[index].seed = random_.next();
      ready_.push_back(index);
    }
    for (apply_decisions(); !open_.empty() && !schedule_.empty(); apply_decisions()) take_next_event();

    for (const Subtask& subtask : subtasks_) {
      totals_.wrong += subtask.accepted.value_or(truth) != truth ? 1 : 0;
      totals_.missing += subtask.accepted ? 0 : 1;
    }
    totals_.results += subtasks_.size();
    totals_.seconds += to_seconds(now_ - start);
    for (const auto& [id, index] : std::exchange(open_, {})) voting_.withdraw(id);
    ready_.clear();
    apply_decisions();
  }

 private:
  struct Subtask {
    std::uint64_t seed = 0;
    std::optional<Answer> accepted;
    Vote vote;
    std::uint32_t repeats = 0;
  };
  struct Run {
    Answer answer{};
    TimePoint since;
    double seconds = 0;
  };

  /// The name of a credential is its place among `members_`.
  void add_machine(ModelVolunteer member) {
    members_.push_back(member);
    voting_.add_machine(MachineId{members_.size()}, std::to_string(members_.size() - 1), {}, 1 / member.seconds);
  }

  const ModelVolunteer& member_named(const std::string& name) const { return members_[std::stoul(name)]; }
  std::uint64_t command_of(std::size_t subtask) const {
    return population_.commands > 0 ? subtask % population_.commands : task_;
  }

  void take_next_event() {
    const auto [time, ticket] = schedule_.top();
    if (runs_.contains(ticket) && next_look_ < time) {
      voting_.look_for_stalls(now_ = std::max(now_, next_look_));
      next_look_ = now_ + between_looks_for_stalls;
      return;
    }
    schedule_.pop();
    const auto run = runs_.extract(ticket);
    if (run.empty()) return;
    now_ = time;
    ++totals_.runs;
    voting_.answer(ticket, run.mapped().answer, now_);
  }

  void apply_decisions() {
    for (bool again = true; again;) {
      // A seat has as many subtasks in hand as its volunteers have cores.
      for (; !ready_.empty() && open_.size() < population_.members.size(); ready_.pop_front()) {
        const std::size_t index = open_[WorkunitId{++last_workunit_}] = ready_.front();
        voting_.offer(WorkunitId{last_workunit_}, {.error = population_.error,
                                                   .kind = task_,
                                                   .command = command_of(index),
                                                   .repeats = subtasks_[index].repeats});
      }
      again = false;
      for (trust::Decision& decision : voting_.decide(now_)) {
        std::visit([this](auto& kind) { this->apply(kind); }, decision);
        again |= !std::holds_alternative<trust::Assign>(decision);
      }
      // Only now, since a volunteer may be blacklisted just as its last vote is counted.
      for (const std::string& volunteer : std::exchange(blacklisted_, {})) invalidate_results_of(volunteer);
      for (const std::size_t member : std::exchange(returning_, {})) {
        voting_.remove_machine(MachineId{member + 1});
        add_machine(members_[member]);
      }
    }
  }

  void apply(const trust::Assign& assign) {
    Run run{truth, now_, population_.own_seconds.value_or(0)};
    if (assign.machine != trust::own_machine) {
      const std::size_t member = index_of(assign.machine) - 1;
      const std::size_t subtask = open_.at(assign.id);
      run.seconds = members_[member].seconds;
      if (members_[member].differs && command_of(subtask) == 0) run.answer = other_bytes;
      if (members_[member].is_saboteur && lies_openly(member, subtasks_[subtask])) run.answer = lie;
    }
    runs_[assign.ticket] = run;
    schedule_.emplace(now_ + from_seconds(run.seconds), assign.ticket);
  }

  void apply(const trust::Abort& abort) {
    const Run run = runs_.extract(abort.ticket).mapped();
    totals_.runs += to_seconds(now_ - run.since) / run.seconds;
  }

  void apply(trust::Accept& accept) {
    Subtask& subtask = subtasks_[open_.at(accept.id)];
    subtask.accepted = accept.answer;
    subtask.vote = std::move(accept.vote);
    ++subtask.repeats;
    // No real saboteur knows so much: these are granted every vote that they could have won.
    const auto is_saboteurs = [this](const Ballot& ballot) {
      return !ballot.agreed || member_named(ballot.volunteer).is_saboteur;
    };
    if (is_grouped(population_) && !subtask.vote.trusted && std::ranges::all_of(subtask.vote.ballots, is_saboteurs))
      subtask.accepted = lie;
    close(accept.id);
  }

  void apply(const trust::GiveUp& give_up) { close(give_up.id); }

  void apply(const trust::Bar& bar) {
    const bool is_just = member_named(bar.volunteer).is_saboteur;
    ++(is_just ? totals_.saboteurs_barred : totals_.honest_barred);
    if (is_just && population_.strategy != Strategy::rerolling) come_back(bar.volunteer);
  }

  void apply(const trust::AddToBlacklist& addition) {
    const bool is_just = member_named(addition.volunteer).is_saboteur;
    ++(is_just ? totals_.saboteurs_blacklisted : totals_.honest_blacklisted);
    blacklisted_.push_back(addition.volunteer);
    if (is_just) come_back(addition.volunteer);
  }

  void come_back(const std::string& saboteur) {
    if (population_.saboteurs_return) returning_.insert(std::stoul(saboteur));
  }

  void close(WorkunitId id) {
    open_.erase(id);
    voting_.withdraw(id);
  }

  static bool rests_on(const Subtask& subtask, const std::string& volunteer) {
    return subtask.accepted && !subtask.vote.trusted &&
           std::ranges::any_of(subtask.vote.ballots,
                               [&](const Ballot& ballot) { return ballot.agreed && ballot.volunteer == volunteer; });
  }

  void invalidate_results_of(const std::string& volunteer) {
    for (std::size_t index = 0; index < subtasks_.size(); ++index) {
      if (!rests_on(subtasks_[index], volunteer)) continue;
      subtasks_[index].accepted.reset();
      ++totals_.done_again;
      ready_.push_back(index);
    }
  }

  bool lies_openly(std::size_t saboteur, const Subtask& subtask) {
    const std::string name = std::to_string(saboteur);
    switch (population_.strategy) {
      case Strategy::rerolling: {
        // Once it has right results to give up, and no wrong one.
        std::size_t right = 0;
        for (const Subtask& other : subtasks_) {
          if (!rests_on(other, name)) continue;
          if (other.accepted != truth) return false;
          ++right;
        }
        return right > 0;
      }
      case Strategy::sleeper:
        if (voting_.reputation_of(name).credibility < 1 - population_.error) return false;
        break;
      case Strategy::steady:
      case Strategy::grouped:
      case Strategy::concerted:
        break;
    }
    return chooses_to_lie(population_, subtask.seed, random_);
  }

  const Population& population_;
  Totals& totals_;
  Random random_;
  trust::Voting voting_;
  std::vector<ModelVolunteer> members_;
  TimePoint now_;
  TimePoint next_look_;
  Schedule<std::pair<TimePoint, Ticket>> schedule_;
  std::unordered_map<Ticket, Run> runs_;
  std::vector<Subtask> subtasks_;
  std::deque<std::size_t> ready_;
  std::map<WorkunitId, std::size_t> open_;
  std::vector<std::string> blacklisted_;
  std::set<std::size_t> returning_;
  std::uint64_t task_ = 0;
  std::uint64_t last_workunit_ = 0;
};

/// It asks no more volunteers at once than could settle a subtask, so it wastes no run.
void simulate_majority_task(const Population& population, std::size_t needed, Random& random, Totals& totals) {
  struct Poll {
    std::uint64_t subtask = 0;
    std::vector<bool> asked;
    std::size_t pending = 0;
    std::size_t truths = 0;
    std::size_t lies = 0;
    bool has_honest_voter = false;
  };
  std::vector<Poll> polls(population.subtasks);
  std::set<std::size_t> wanting;
  for (std::size_t index = 0; index < polls.size(); ++index) {
    polls[index] = {random.next(), std::vector<bool>(population.members.size())};
    wanting.insert(wanting.end(), index);
  }
  const auto wants_another = [needed](const Poll& poll) {
    return std::max(poll.truths, poll.lies) + poll.pending < needed;
  };

  Schedule<std::tuple<double, std::size_t, std::size_t>> schedule;
  std::vector<std::size_t> idle(population.members.size());
  for (std::size_t member = 0; member < idle.size(); ++member) idle[member] = member;
  double now = 0;
  const auto find_work = [&](std::size_t member) {
    const auto index = std::ranges::find_if(wanting, [&](std::size_t poll) { return !polls[poll].asked[member]; });
    if (index == wanting.end()) return false;
    Poll& poll = polls[*index];
    poll.asked[member] = true;
    ++poll.pending;
    schedule.emplace(now + population.members[member].seconds, member, *index);
    if (!wants_another(poll)) wanting.erase(index);
    return true;
  };
  for (std::erase_if(idle, find_work); !schedule.empty(); std::erase_if(idle, find_work)) {
    const auto [time, member, index] = schedule.top();
    schedule.pop();
    now = time;
    ++totals.runs;
    Poll& poll = polls[index];
    --poll.pending;
    poll.has_honest_voter |= !population.members[member].is_saboteur;
    ++(population.members[member].is_saboteur && chooses_to_lie(population, poll.subtask, random) ? poll.lies
                                                                                                  : poll.truths);
    if (wants_another(poll)) wanting.insert(index);
    idle.push_back(member);
  }
  totals.results += polls.size();
  totals.wrong += static_cast<std::size_t>(std::ranges::count_if(polls, [&](const Poll& poll) {
    return poll.lies == needed || (is_grouped(population) && !poll.has_honest_voter);
  }));
  totals.missing += wanting.size();
  totals.seconds += now;
}

}  // namespace

Population ten_volunteers(std::optional<double> own_seconds) {
  Population population{.subtasks = 5, .error = 0.01, .own_seconds = own_seconds};
  for (int number = 1; number <= 10; ++number) population.members.push_back({0.5 * number, number == 3 || number == 6});
  return population;
}

void simulate_credibility(const Population& population, const trust::Policy& policy, std::uint64_t seed,
                          Totals& totals) {
  CredibilitySimulation simulation(population, policy, seed, totals);
  for (std::size_t task = 0; task < population.tasks; ++task) simulation.run_task();
}

std::size_t majority_needed(double error, double saboteurs) {
  for (std::size_t needed = 1;; ++needed) {
    // The lie wins if it gets its votes while the truth has fewer.
    double chance = std::pow(saboteurs, needed);
    double lie_wins = 0;
    for (std::size_t truths = 0; truths < needed; ++truths) {
      lie_wins += chance;
      chance *= (1 - saboteurs) * static_cast<double>(needed + truths) / static_cast<double>(truths + 1);
    }
    if (lie_wins <= error) return needed;
  }
}

void simulate_majority(const Population& population, std::size_t needed, std::uint64_t seed, Totals& totals) {
  Random random(seed);
  for (std::size_t task = 0; task < population.tasks; ++task)
    simulate_majority_task(population, needed, random, totals);
}

}  // namespace artel::sim

#include "sim/sweep/crowd.hpp"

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
using trust::CaseId;
using trust::HandId;
using trust::Ticket;

constexpr Answer truth{0};
constexpr Answer lie{1};
constexpr Answer other_bytes{2};
/// As a verifier's beat does.
constexpr Duration between_looks_for_stalls = 1s;

template <class Event>
using Schedule = std::priority_queue<Event, std::vector<Event>, std::greater<>>;

bool is_grouped(const Crowd& crowd) { return crowd.cunning == Cunning::grouped || crowd.cunning == Cunning::rerolling; }

bool chooses_to_lie(const Crowd& crowd, std::uint64_t subtask, Random& random) {
  if (is_grouped(crowd)) return false;  // Their lies are counted once it is known who voted.
  return crowd.cunning == Cunning::concerted ? Random(subtask).chance(crowd.lie_rate) : random.chance(crowd.lie_rate);
}

/// Stands in for the volunteers, for the seat that offers work, and for the journal that strikes out a saboteur's.
class CredibilityPlay {
 public:
  CredibilityPlay(const Crowd& crowd, const trust::Policy& policy, std::uint64_t seed, Harvest& harvest)
      : crowd_(crowd),
        harvest_(harvest),
        random_(seed),
        voting_(policy, {.cores = crowd.own_seconds ? 1U : 0U}, ~seed) {
    for (const CrowdMember& member : crowd.members) enlist(member);
  }

  void play_task() {
    const TimePoint start = now_;
    ++task_;
    subtasks_.assign(crowd_.subtasks, {});
    for (std::size_t index = 0; index < subtasks_.size(); ++index) {
      subtasks_[index].seed = random_.next();
      ready_.push_back(index);
    }
    for (follow_rulings(); !open_.empty() && !schedule_.empty(); follow_rulings()) take_next_event();

    for (const Subtask& subtask : subtasks_) {
      harvest_.wrong += subtask.accepted.value_or(truth) != truth ? 1 : 0;
      harvest_.missing += subtask.accepted ? 0 : 1;
    }
    harvest_.results += subtasks_.size();
    harvest_.seconds += to_seconds(now_ - start);
    for (const auto& [id, index] : std::exchange(open_, {})) voting_.withdraw(id);
    ready_.clear();
    follow_rulings();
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
  void enlist(CrowdMember member) {
    members_.push_back(member);
    voting_.enlist(HandId{members_.size()}, std::to_string(members_.size() - 1), {}, 1 / member.seconds);
  }

  const CrowdMember& member_named(const std::string& name) const { return members_[std::stoul(name)]; }
  std::uint64_t command_of(std::size_t subtask) const {
    return crowd_.commands > 0 ? subtask % crowd_.commands : task_;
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
    ++harvest_.runs;
    voting_.answer(ticket, run.mapped().answer, now_);
  }

  void follow_rulings() {
    for (bool again = true; again;) {
      // A seat has as many subtasks in hand as its volunteers have cores.
      for (; !ready_.empty() && open_.size() < crowd_.members.size(); ready_.pop_front()) {
        const std::size_t index = open_[CaseId{++last_case_}] = ready_.front();
        voting_.offer(
            CaseId{last_case_},
            {.error = crowd_.error, .kind = task_, .command = command_of(index), .repeats = subtasks_[index].repeats});
      }
      again = false;
      for (trust::Ruling& ruling : voting_.rule(now_)) {
        std::visit([this](auto& kind) { this->follow(kind); }, ruling);
        again |= !std::holds_alternative<trust::Ask>(ruling);
      }
      // Only now, since a volunteer may be blacklisted just as its last vote is counted.
      for (const std::string& volunteer : std::exchange(convicted_, {})) strike_out(volunteer);
      for (const std::size_t member : std::exchange(returning_, {})) {
        voting_.discharge(HandId{member + 1});
        enlist(members_[member]);
      }
    }
  }

  void follow(const trust::Ask& ask) {
    Run run{truth, now_, crowd_.own_seconds.value_or(0)};
    if (ask.hand != trust::own_hand) {
      const std::size_t member = index_of(ask.hand) - 1;
      const std::size_t subtask = open_.at(ask.id);
      run.seconds = members_[member].seconds;
      if (members_[member].differs && command_of(subtask) == 0) run.answer = other_bytes;
      if (members_[member].is_saboteur && lies_openly(member, subtasks_[subtask])) run.answer = lie;
    }
    runs_[ask.ticket] = run;
    schedule_.emplace(now_ + from_seconds(run.seconds), ask.ticket);
  }

  void follow(const trust::CallOff& off) {
    const Run run = runs_.extract(off.ticket).mapped();
    harvest_.runs += to_seconds(now_ - run.since) / run.seconds;
  }

  void follow(trust::Accept& accept) {
    Subtask& subtask = subtasks_[open_.at(accept.id)];
    subtask.accepted = accept.answer;
    subtask.vote = std::move(accept.vote);
    ++subtask.repeats;
    // No real saboteur knows so much: these are granted every vote that they could have won.
    const auto is_saboteurs = [this](const Ballot& ballot) {
      return !ballot.agreed || member_named(ballot.volunteer).is_saboteur;
    };
    if (is_grouped(crowd_) && !subtask.vote.trusted && std::ranges::all_of(subtask.vote.ballots, is_saboteurs))
      subtask.accepted = lie;
    close(accept.id);
  }

  void follow(const trust::GiveUp& give_up) { close(give_up.id); }

  void follow(const trust::Bar& bar) {
    const bool is_just = member_named(bar.volunteer).is_saboteur;
    ++(is_just ? harvest_.saboteurs_barred : harvest_.honest_barred);
    if (is_just && crowd_.cunning != Cunning::rerolling) come_back(bar.volunteer);
  }

  void follow(const trust::Convict& convict) {
    const bool is_just = member_named(convict.volunteer).is_saboteur;
    ++(is_just ? harvest_.saboteurs_blacklisted : harvest_.honest_blacklisted);
    convicted_.push_back(convict.volunteer);
    if (is_just) come_back(convict.volunteer);
  }

  void come_back(const std::string& saboteur) {
    if (crowd_.saboteurs_return) returning_.insert(std::stoul(saboteur));
  }

  void close(CaseId id) {
    open_.erase(id);
    voting_.withdraw(id);
  }

  static bool rests_on(const Subtask& subtask, const std::string& volunteer) {
    return subtask.accepted && !subtask.vote.trusted &&
           std::ranges::any_of(subtask.vote.ballots,
                               [&](const Ballot& ballot) { return ballot.agreed && ballot.volunteer == volunteer; });
  }

  void strike_out(const std::string& volunteer) {
    for (std::size_t index = 0; index < subtasks_.size(); ++index) {
      if (!rests_on(subtasks_[index], volunteer)) continue;
      subtasks_[index].accepted.reset();
      ++harvest_.done_again;
      ready_.push_back(index);
    }
  }

  bool lies_openly(std::size_t saboteur, const Subtask& subtask) {
    const std::string name = std::to_string(saboteur);
    switch (crowd_.cunning) {
      case Cunning::rerolling: {
        // Once it has right results to give up, and no wrong one.
        std::size_t right = 0;
        for (const Subtask& other : subtasks_) {
          if (!rests_on(other, name)) continue;
          if (other.accepted != truth) return false;
          ++right;
        }
        return right > 0;
      }
      case Cunning::sleeper:
        if (voting_.reputation_of(name).credibility < 1 - crowd_.error) return false;
        break;
      case Cunning::steady:
      case Cunning::grouped:
      case Cunning::concerted:
        break;
    }
    return chooses_to_lie(crowd_, subtask.seed, random_);
  }

  const Crowd& crowd_;
  Harvest& harvest_;
  Random random_;
  trust::Voting voting_;
  std::vector<CrowdMember> members_;
  TimePoint now_;
  TimePoint next_look_;
  Schedule<std::pair<TimePoint, Ticket>> schedule_;
  std::unordered_map<Ticket, Run> runs_;
  std::vector<Subtask> subtasks_;
  std::deque<std::size_t> ready_;
  std::map<CaseId, std::size_t> open_;
  std::vector<std::string> convicted_;
  std::set<std::size_t> returning_;
  std::uint64_t task_ = 0;
  std::uint64_t last_case_ = 0;
};

/// It asks no more volunteers at once than could settle a subtask, so it wastes no run.
void play_majority_task(const Crowd& crowd, std::size_t needed, Random& random, Harvest& harvest) {
  struct Poll {
    std::uint64_t subtask = 0;
    std::vector<bool> asked;
    std::size_t pending = 0;
    std::size_t truths = 0;
    std::size_t lies = 0;
    bool has_honest_voter = false;
  };
  std::vector<Poll> polls(crowd.subtasks);
  std::set<std::size_t> wanting;
  for (std::size_t index = 0; index < polls.size(); ++index) {
    polls[index] = {random.next(), std::vector<bool>(crowd.members.size())};
    wanting.insert(wanting.end(), index);
  }
  const auto wants_another = [needed](const Poll& poll) {
    return std::max(poll.truths, poll.lies) + poll.pending < needed;
  };

  Schedule<std::tuple<double, std::size_t, std::size_t>> schedule;
  std::vector<std::size_t> idle(crowd.members.size());
  for (std::size_t member = 0; member < idle.size(); ++member) idle[member] = member;
  double now = 0;
  const auto find_work = [&](std::size_t member) {
    const auto index = std::ranges::find_if(wanting, [&](std::size_t poll) { return !polls[poll].asked[member]; });
    if (index == wanting.end()) return false;
    Poll& poll = polls[*index];
    poll.asked[member] = true;
    ++poll.pending;
    schedule.emplace(now + crowd.members[member].seconds, member, *index);
    if (!wants_another(poll)) wanting.erase(index);
    return true;
  };
  for (std::erase_if(idle, find_work); !schedule.empty(); std::erase_if(idle, find_work)) {
    const auto [time, member, index] = schedule.top();
    schedule.pop();
    now = time;
    ++harvest.runs;
    Poll& poll = polls[index];
    --poll.pending;
    poll.has_honest_voter |= !crowd.members[member].is_saboteur;
    ++(crowd.members[member].is_saboteur && chooses_to_lie(crowd, poll.subtask, random) ? poll.lies : poll.truths);
    if (wants_another(poll)) wanting.insert(index);
    idle.push_back(member);
  }
  harvest.results += polls.size();
  harvest.wrong += static_cast<std::size_t>(std::ranges::count_if(
      polls, [&](const Poll& poll) { return poll.lies == needed || (is_grouped(crowd) && !poll.has_honest_voter); }));
  harvest.missing += wanting.size();
  harvest.seconds += now;
}

}  // namespace

Crowd ten_volunteers(std::optional<double> own_seconds) {
  Crowd crowd{.subtasks = 5, .error = 0.01, .own_seconds = own_seconds};
  for (int number = 1; number <= 10; ++number) crowd.members.push_back({0.5 * number, number == 3 || number == 6});
  return crowd;
}

void play_credibility(const Crowd& crowd, const trust::Policy& policy, std::uint64_t seed, Harvest& harvest) {
  CredibilityPlay play(crowd, policy, seed, harvest);
  for (std::size_t task = 0; task < crowd.tasks; ++task) play.play_task();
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

void play_majority(const Crowd& crowd, std::size_t needed, std::uint64_t seed, Harvest& harvest) {
  Random random(seed);
  for (std::size_t task = 0; task < crowd.tasks; ++task) play_majority_task(crowd, needed, random, harvest);
}

}  // namespace artel::sim

#include "sim/sweep/crowd.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <set>
#include <string>
#include <unordered_map>

#include "lib/base/overloaded.hpp"
#include "lib/base/table.hpp"
#include "lib/trust/tribunal.hpp"

namespace artel::sim {
namespace {

using trust::Answer;
using trust::CaseId;
using trust::HandId;
using trust::Ticket;

constexpr Answer truth{0};
constexpr Answer lie{1};

template <class Event>
using Agenda = std::priority_queue<Event, std::vector<Event>, std::greater<>>;

bool chooses_to_lie(const Crowd& crowd, std::uint64_t subtask, Random& random) {
  return crowd.cunning == Cunning::concerted ? Random(subtask).chance(crowd.lie_rate) : random.chance(crowd.lie_rate);
}

class CredibilityPlay {
 public:
  CredibilityPlay(const Crowd& crowd, const trust::Policy& policy, std::uint64_t seed, Harvest& harvest)
      : crowd_(crowd),
        harvest_(harvest),
        random_(seed),
        tribunal_(policy, {.cores = crowd.own_seconds ? 1U : 0U}, ~seed) {
    for (std::size_t index = 0; index < crowd.members.size(); ++index)
      tribunal_.enlist(HandId{index + 1}, std::to_string(index), {}, 1 / crowd.members[index].seconds);
  }

  void play_task() {
    const TimePoint start = now_;
    first_case_ = next_case_;
    cases_.clear();
    for (std::size_t subtask = 0; subtask < crowd_.subtasks; ++subtask) offer(random_.next());
    follow_rulings();
    while ((open_ > 0 || !tribunal_.in_doubt().empty()) && !agenda_.empty()) {
      const auto [time, ticket] = agenda_.top();
      agenda_.pop();
      const auto run = runs_.extract(ticket);
      if (run.empty()) continue;
      now_ = time;
      ++harvest_.runs;
      tribunal_.answer(ticket, run.mapped().answer, now_);
      follow_rulings();
    }
    const auto accepted = [this](Answer answer) {
      return static_cast<std::size_t>(std::ranges::count(cases_, answer, &Case::accepted));
    };
    harvest_.results += crowd_.subtasks;
    harvest_.wrong += accepted(lie);
    harvest_.missing += crowd_.subtasks - accepted(lie) - accepted(truth);
    harvest_.seconds += to_seconds(now_ - start);
    for (std::uint64_t id = first_case_; id < next_case_; ++id) tribunal_.withdraw(CaseId{id});
    open_ = 0;
    follow_rulings();
  }

 private:
  struct Case {
    std::uint64_t subtask = 0;
    std::optional<Answer> accepted;
  };
  struct Run {
    Answer answer{};
    TimePoint since;
    double seconds = 0;
  };

  Case& case_of(CaseId id) { return cases_[index_of(id) - first_case_]; }

  void offer(std::uint64_t subtask) {
    cases_.push_back({subtask});
    ++open_;
    tribunal_.offer(CaseId{next_case_++}, {.error = crowd_.error});
  }

  void follow_rulings() {
    const Overloaded follow{
        [this](const trust::Ask& ask) { start(ask); },
        [this](const trust::CallOff& off) {
          const Run run = runs_.extract(off.ticket).mapped();
          harvest_.runs += to_seconds(now_ - run.since) / run.seconds;
        },
        [this](const trust::Accept& accept) {
          case_of(accept.id).accepted = accept.answer;
          --open_;
        },
        [this](const trust::GiveUp&) { --open_; },
        [this](const trust::Convict& convict) {
          const bool is_just = crowd_.members[std::stoul(convict.volunteer)].is_saboteur;
          ++(is_just ? harvest_.saboteurs_blacklisted : harvest_.honest_blacklisted);
        },
        [this](const trust::Overturn& overturn) {
          case_of(overturn.id).accepted.reset();
          ++harvest_.done_again;
          offer(case_of(overturn.id).subtask);
        },
    };
    for (std::uint64_t offered = 0; std::exchange(offered, next_case_) != next_case_;) {
      for (const trust::Ruling& ruling : tribunal_.rule(now_)) std::visit(follow, ruling);
    }
  }

  void start(const trust::Ask& ask) {
    Run run{truth, now_, crowd_.own_seconds.value_or(0)};
    if (ask.hand != trust::own_hand) {
      const std::size_t index = index_of(ask.hand) - 1;
      run.seconds = crowd_.members[index].seconds;
      if (crowd_.members[index].is_saboteur && is_awake(index) &&
          chooses_to_lie(crowd_, case_of(ask.id).subtask, random_))
        run.answer = lie;
    }
    runs_[ask.ticket] = run;
    agenda_.emplace(now_ + from_seconds(run.seconds), ask.ticket);
  }

  bool is_awake(std::size_t saboteur) const {
    return crowd_.cunning != Cunning::sleeper ||
           tribunal_.reputation_of(std::to_string(saboteur)).credibility >= 1 - crowd_.error;
  }

  const Crowd& crowd_;
  Harvest& harvest_;
  Random random_;
  trust::Tribunal tribunal_;
  TimePoint now_;
  Agenda<std::pair<TimePoint, Ticket>> agenda_;
  std::unordered_map<Ticket, Run> runs_;
  std::vector<Case> cases_;
  std::uint64_t first_case_ = 1;
  std::uint64_t next_case_ = 1;
  std::size_t open_ = 0;
};

/// It asks no more volunteers at once than could settle a subtask, so it wastes no run.
void play_majority_task(const Crowd& crowd, std::size_t needed, Random& random, Harvest& harvest) {
  struct Poll {
    std::uint64_t subtask = 0;
    std::vector<bool> asked;
    std::size_t pending = 0;
    std::size_t truths = 0;
    std::size_t lies = 0;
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

  Agenda<std::tuple<double, std::size_t, std::size_t>> agenda;
  std::vector<std::size_t> idle(crowd.members.size());
  for (std::size_t member = 0; member < idle.size(); ++member) idle[member] = member;
  double now = 0;
  const auto find_work = [&](std::size_t member) {
    const auto index = std::ranges::find_if(wanting, [&](std::size_t poll) { return !polls[poll].asked[member]; });
    if (index == wanting.end()) return false;
    Poll& poll = polls[*index];
    poll.asked[member] = true;
    ++poll.pending;
    agenda.emplace(now + crowd.members[member].seconds, member, *index);
    if (!wants_another(poll)) wanting.erase(index);
    return true;
  };
  for (std::erase_if(idle, find_work); !agenda.empty(); std::erase_if(idle, find_work)) {
    const auto [time, member, index] = agenda.top();
    agenda.pop();
    now = time;
    ++harvest.runs;
    Poll& poll = polls[index];
    --poll.pending;
    ++(crowd.members[member].is_saboteur && chooses_to_lie(crowd, poll.subtask, random) ? poll.lies : poll.truths);
    if (wants_another(poll)) wanting.insert(index);
    idle.push_back(member);
  }
  harvest.results += polls.size();
  harvest.wrong += static_cast<std::size_t>(std::ranges::count(polls, needed, &Poll::lies));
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

#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

#include "lib/base/random.hpp"
#include "lib/base/time.hpp"
#include "lib/task/task.hpp"
#include "lib/trust/credibility.hpp"
#include "lib/trust/reputations.hpp"
#include "lib/trust/vote.hpp"

namespace artel::trust {

/// One subtask, with one set of inputs. The lowest is served first.
enum class CaseId : std::uint64_t {};
/// One agent of a volunteer.
enum class HandId : std::uint64_t {};
/// One run of a case by a hand.
enum class Ticket : std::uint64_t {};
/// Within a case, equal results have equal numbers.
enum class Answer : std::uint64_t {};

/// The verifier's own machine, whose runs are trusted.
inline constexpr HandId own_hand{};

/// After this many answers with no two alike, or this many failures, a case is given up.
inline constexpr std::size_t fruitless_runs_max = 8;
/// No case goes to more volunteers.
inline constexpr std::size_t answers_max = 64;

struct Work {
  double error = 0;  // How often a wrong answer may be accepted.
  Resources needs;
  std::uint64_t kind = 0;  // Shared by cases that run the same command, and so take about as long.
  std::optional<Duration> estimate;
};

/// Have this hand run the case. Nothing tells a spot-check from other work.
struct Ask {
  Ticket ticket{};
  CaseId id{};
  HandId hand{};
};
/// The run is no longer wanted.
struct CallOff {
  Ticket ticket{};
};
struct Accept {
  CaseId id{};
  Answer answer{};
  Vote vote;
};
struct GiveUp {
  CaseId id{};
  bool is_erratic = false;  // Its answers differ. Otherwise its runs fail.
  std::size_t runs = 0;
};
struct Convict {
  std::string volunteer;
};
/// What was accepted rested on a saboteur. The case is forgotten, and the work must be offered again.
struct Overturn {
  CaseId id{};
};
using Ruling = std::variant<Ask, CallOff, Accept, GiveUp, Convict, Overturn>;

/// Gets answers that can be believed from volunteers who cannot. It is told of work, hands and answers, and `rule` then
/// says what follows. tribunal.cpp keeps its books, judging.cpp weighs answers, and asking.cpp shares out the work.
class Tribunal {
 public:
  Tribunal(Policy policy, Resources own, std::uint64_t seed);
  Tribunal(const Tribunal&) = delete;
  Tribunal& operator=(const Tribunal&) = delete;

  void offer(CaseId id, Work work);
  /// An accepted case serves for spot-checks, and can be overturned, until it is withdrawn.
  void withdraw(CaseId id);
  /// All the hands of one volunteer have one vote. One that is blacklisted gets no work.
  void enlist(HandId id, const std::string& volunteer, Resources resources, double speed);
  /// Its runs go to others, and nothing is held against it.
  void discharge(HandId id);
  /// What an earlier verifier, or another, has found.
  void learn(const Reputation& reputation);

  /// None if the run failed, which is no lie. A ticket that was called off is ignored.
  void answer(Ticket ticket, std::optional<Answer> answer, TimePoint now);
  /// The hand cannot run the case at all.
  void excuse(Ticket ticket);
  /// Stops counting on runs that are late. Call it now and then.
  void look_for_stalls(TimePoint now);
  std::vector<Ruling> rule(TimePoint now);

  /// The accepted cases that somebody has since answered differently, and that are being looked into.
  const std::set<CaseId>& in_doubt() const { return in_doubt_; }
  Reputation reputation_of(const std::string& volunteer) const;
  /// Those that have changed since the last call.
  std::vector<Reputation> take_reputations();

 private:
  struct Volunteer {
    Reputation reputation;
    double odds = 1;
    std::vector<HandId> hands;
    bool has_changed = false;
  };
  using Rank = std::tuple<double, double, HandId>;
  struct Hand {
    Volunteer* volunteer = nullptr;  // Null for our own.
    Resources whole;
    Resources free;
    double speed = 1;
    std::uint64_t last_turn = 0;
    std::optional<Rank> rank;  // While it has a free core.
  };
  struct Kind {
    std::size_t cases = 0;
    std::optional<double> work;                          // Seconds at speed 1, lately.
    Duration longest{};                                  // Of its runs, fading.
    std::map<const Volunteer*, std::uint32_t> letdowns;  // Failures where others succeeded.
  };
  /// What one volunteer said of a case.
  struct Word {
    Volunteer* volunteer = nullptr;
    std::optional<Answer> answer;  // None if its run failed.
    bool is_credited = false;
    bool is_surety = false;  // The accepted answer rests on it.
  };
  struct Run {
    CaseId id{};
    HandId hand{};
    Volunteer* volunteer = nullptr;
    TimePoint since;
    bool is_late = false;
  };
  struct Case {
    Work work;
    Kind* kind = nullptr;
    std::vector<Word> words;
    std::vector<Ticket> runs;  // Volunteers'.
    std::optional<Ticket> own_run;
    std::vector<Answer> own_answers;  // At most two.
    bool can_run_here = true;
    bool has_failed_here = false;
    bool awaits_own_check = false;
    std::size_t witnesses_min = 1;
    std::uint32_t stalls = 0;
    std::optional<Answer> accepted;
    bool is_known = false;   // It has been put among `known_`.
    bool is_closed = false;  // Nobody is asked again.
  };
  /// A case's answers, by the heaviest group, or by that of our own answer if we have one.
  struct Tally {
    std::optional<Answer> leader;
    double weight = 1;
    std::size_t backers = 0;
    double rivals = 0;
    std::size_t answers = 0;
    std::size_t groups = 0;
    std::size_t failures = 0;
    bool is_disputed() const { return answers > backers; }
    bool has_no_two_alike() const { return groups == answers; }
  };

  Volunteer& volunteer_named(const std::string& name);
  void restate(Volunteer& volunteer);
  void blacklist(Volunteer& volunteer);
  void end_run(Ticket ticket);
  void call_off(Ticket ticket);
  void stop_asking(CaseId id, Case& item);
  void time_run(const Run& run, TimePoint now);

  static Tally tally_of(const Case& item);
  void judge(CaseId id, Case& item);
  void judge_by_own_run(CaseId id, Case& item, const Tally& tally);
  void judge_by_vote(CaseId id, Case& item, const Tally& tally);
  void go_on_without_own_run(CaseId id, Case& item, const Tally& tally, bool exhausted);
  /// Accepts the leading answer. If several gave it, or we did, it credits them and blacklists the rest.
  void settle(CaseId id, Case& item, const Tally& tally);
  void give_up(CaseId id, Case& item, bool is_erratic);
  bool is_exhausted(const Case& item, const Tally& tally) const;

  void rank(HandId id, Hand& hand);
  bool may_ask(const Hand& hand, const Case& item) const;
  bool wants_another(const Case& item) const;
  void ask_volunteers(TimePoint now);
  void ask_own_hand(TimePoint now);
  void ask_or_check(HandId hand, CaseId id, Case& item, TimePoint now);
  void ask(HandId hand_id, CaseId id, TimePoint now);

  Policy policy_;
  Random random_;
  std::map<std::string, Volunteer> volunteers_;
  std::unordered_map<HandId, Hand> hands_;
  std::unordered_map<std::uint64_t, Kind> kinds_;
  std::unordered_map<CaseId, Case> cases_;
  std::unordered_map<Ticket, Run> runs_;
  std::set<HandId> enlisted_;
  std::set<Rank> free_hands_;  // The next to be asked first.
  std::set<CaseId> to_judge_;
  std::set<CaseId> undecided_;
  std::set<CaseId> wanting_volunteers_;
  std::set<CaseId> wanting_own_run_;
  std::set<CaseId> in_doubt_;
  std::deque<CaseId> known_;  // The latest that were settled by our own run, or by several volunteers.
  std::vector<Volunteer*> changed_;
  std::vector<Ruling> rulings_;
  std::uint64_t last_ticket_;
  std::uint64_t turns_ = 0;
};

}  // namespace artel::trust

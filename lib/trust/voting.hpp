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
#include "lib/trust/sampling.hpp"
#include "lib/trust/vote.hpp"

namespace artel::trust {

/// One subtask, with one set of inputs.
enum class WorkunitId : std::uint64_t {};
/// One agent of a volunteer.
enum class MachineId : std::uint64_t {};
/// One run of a workunit by a machine.
enum class Ticket : std::uint64_t {};
/// Within a workunit, equal results have equal numbers.
enum class Answer : std::uint64_t {};

/// The verifier's own machine, whose runs are trusted.
inline constexpr MachineId own_machine{};

/// After this many answers with no two alike, or this many failures, a workunit is given up.
inline constexpr std::size_t fruitless_runs_max = 8;
/// No workunit goes to more volunteers.
inline constexpr std::size_t answers_max = 64;
/// A volunteer who is barred from this many commands in a row, with no right answer between, is blacklisted.
inline constexpr std::uint32_t strikes_max = 3;

struct Work {
  double error = 0;  // How often a wrong answer may be accepted.
  Resources needs;
  std::uint64_t kind = 0;  // Shared by workunits of one task that run the same command, and so take about as long.
  std::optional<Duration> estimate;
  std::uint64_t command = 0;  // Shared by workunits that run the same command, in whatever task.
  std::uint32_t repeats = 0;  // How often an answer to the same subtask has been accepted before.
};

/// This machine is to run the workunit.
struct Assign {
  Ticket ticket{};
  WorkunitId id{};
  MachineId machine{};
};
/// The run is no longer wanted.
struct Abort {
  Ticket ticket{};
};
struct Accept {
  WorkunitId id{};
  Answer answer{};
  Vote vote;
};
struct GiveUp {
  WorkunitId id{};
  bool is_erratic = false;  // Its answers differ. Otherwise its runs fail.
  std::size_t runs = 0;
};
/// Its answer was wrong, which an honest machine's can be too. It gets no more workunits of this one's command.
struct Bar {
  std::string volunteer;
  WorkunitId id{};
};
/// It is blacklisted, and what was accepted on its word should be offered again.
struct AddToBlacklist {
  std::string volunteer;
};
using Decision = std::variant<Assign, Abort, Accept, GiveUp, Bar, AddToBlacklist>;

/// Gets answers that can be believed from volunteers who cannot. It is told of work, machines and answers, and `decide`
/// then says what follows. voting.cpp keeps its state, validation.cpp weighs answers, and scheduling.cpp shares out the
/// work.
///
/// The error bound rests only on who votes being drawn at random. No record lessens the number of votes, since a
/// saboteur can earn any record before it lies.
class Voting {
 public:
  Voting(Policy policy, Resources own, std::uint64_t seed);
  Voting(const Voting&) = delete;
  Voting& operator=(const Voting&) = delete;

  void offer(WorkunitId id, Work work);
  void withdraw(WorkunitId id);
  /// All the machines of one volunteer have one vote. One that is blacklisted gets no work.
  void add_machine(MachineId id, const std::string& volunteer, Resources resources, double speed);
  /// Its runs go to others, and nothing is held against it.
  void remove_machine(MachineId id);
  /// What an earlier verifier, or another, has found.
  void learn(const Reputation& reputation);

  /// None if the run failed, which is no lie. A ticket that was aborted is ignored.
  void answer(Ticket ticket, std::optional<Answer> answer, TimePoint now);
  /// The machine cannot run the workunit at all.
  void decline(Ticket ticket);
  /// Stops counting on runs that are late. Call it now and then.
  void look_for_stalls(TimePoint now);
  std::vector<Decision> decide(TimePoint now);

  Reputation reputation_of(const std::string& volunteer) const;
  /// Those that have changed since the last call.
  std::vector<Reputation> take_reputations();

 private:
  struct Machine;
  struct Volunteer {
    Reputation reputation;
    std::size_t number = 0;  // Breaks ties.
    double odds = 1;
    std::vector<Machine*> machines;
    std::deque<Ticket> queue;   // The runs that it was drawn for and has not begun.
    std::size_t runs = 0;       // Queued or begun.
    std::size_t late_runs = 0;  // Of those begun.
    std::uint64_t last_turn = 0;
    std::set<std::uint64_t> barred_from;  // Commands.
    std::uint32_t strikes = 0;
    bool has_changed = false;
  };
  /// The highest are left out of a draw.
  using Rank = std::tuple<bool, double, double, std::size_t>;
  struct Machine {
    MachineId id{};
    Volunteer* volunteer = nullptr;  // Null for our own.
    Resources whole;
    Resources free;
    double speed = 1;
  };
  struct Kind {
    std::size_t workunits = 0;
    bool has_result = false;
    std::optional<double> work;                               // Seconds at speed 1, lately.
    Duration longest{};                                       // Of its runs, fading.
    std::map<const Volunteer*, std::uint32_t> lone_failures;  // Failures where others succeeded.
  };
  /// What one volunteer said of a workunit.
  struct Reply {
    Volunteer* volunteer = nullptr;
    std::optional<Answer> answer;  // None if its run failed.
  };
  struct Draw {
    Volunteer* volunteer = nullptr;
    SamplingFrame frame;
  };
  struct Candidates {
    std::vector<Volunteer*> volunteers;
    std::size_t saboteurs = 0;
  };
  struct Run {
    WorkunitId id{};
    Machine* machine = nullptr;  // Null while it is queued.
    Volunteer* volunteer = nullptr;
    TimePoint since;
    bool is_late = false;
  };
  struct Workunit {
    Work work;
    Kind* kind = nullptr;
    std::vector<Draw> draws;  // In order, without those who failed or left before they answered.
    std::vector<Reply> replies;
    std::vector<Ticket> runs;  // Volunteers'.
    std::optional<Ticket> own_run;
    std::vector<Answer> own_answers;  // At most two.
    bool can_run_here = true;
    bool has_failed_here = false;
    bool awaits_own_check = false;
    std::size_t backers_min = 1;
    std::size_t replicas_min = 1;  // Waived if nobody else can run it.
    std::uint32_t stalls = 0;
    bool is_closed = false;  // Nobody is asked again.
  };
  /// A workunit's answers, by the heaviest group, or by that of our own answer if we have one.
  struct Tally {
    std::optional<Answer> leader;
    double weight = 1;
    std::vector<const Volunteer*> backers;
    double rivals = 0;
    std::size_t answers = 0;
    std::size_t groups = 0;
    std::size_t failures = 0;
    bool is_disputed() const { return answers > backers.size(); }
    bool has_no_two_alike() const { return groups == answers; }
  };

  Volunteer& volunteer_named(const std::string& name);
  void update_credibility(Volunteer& volunteer);
  void bar(Volunteer& volunteer, WorkunitId id);
  void blacklist_next();
  void blacklist(Volunteer& volunteer);
  static void discard_draw(Workunit& unit, const Volunteer& volunteer);
  void end_run(Ticket ticket);
  void abort_run(Ticket ticket);
  void close(WorkunitId id, Workunit& unit);
  void time_run(const Run& run, TimePoint now);

  static Tally tally_of(const Workunit& unit);
  static bool is_convincing(const Workunit& unit, const Tally& tally);
  void validate(WorkunitId id, Workunit& unit);
  void validate_by_own_run(WorkunitId id, Workunit& unit, const Tally& tally);
  void validate_by_vote(WorkunitId id, Workunit& unit, const Tally& tally);
  void go_on_without_own_run(WorkunitId id, Workunit& unit, const Tally& tally, bool exhausted);
  /// Accepts the leading answer. If several gave it, or we did, it credits them and bars the rest.
  void accept(WorkunitId id, Workunit& unit, const Tally& tally);
  void give_up(WorkunitId id, Workunit& unit, bool is_erratic);
  bool is_exhausted(const Workunit& unit, const Tally& tally) const;

  Rank rank_of(const Volunteer& volunteer) const;
  static bool has_room_for(const Volunteer& volunteer, const Workunit& unit);
  Candidates candidates_for(const Workunit& unit) const;
  void shorten(Candidates& candidates, const Workunit& unit) const;
  bool wants_another(const Workunit& unit) const;
  void draw_volunteers(WorkunitId id, Workunit& unit, TimePoint now);
  void start_queued_runs(Volunteer& volunteer, TimePoint now);
  void assign_own_runs(TimePoint now);
  void start(Ticket ticket, Machine& machine, TimePoint now);

  Policy policy_;
  Random random_;
  std::map<std::string, Volunteer> volunteers_;
  std::unordered_map<MachineId, Machine> machines_;
  std::unordered_map<std::uint64_t, Kind> kinds_;
  std::unordered_map<WorkunitId, Workunit> workunits_;
  std::unordered_map<Ticket, Run> runs_;
  std::vector<Volunteer*> present_;
  std::vector<Volunteer*> to_serve_;  // They may have both a queue and a free core.
  std::set<WorkunitId> to_validate_;
  std::set<WorkunitId> undecided_;
  std::set<WorkunitId> wanting_volunteers_;
  std::set<WorkunitId> wanting_own_run_;
  std::deque<Volunteer*> to_blacklist_;
  std::vector<Volunteer*> changed_;
  std::vector<Decision> decisions_;
  std::uint64_t last_ticket_;
  std::uint64_t turns_ = 0;
  std::uint64_t results_ = 0;
  std::uint64_t repeated_results_ = 0;
};

}  // namespace artel::trust

#include <algorithm>
#include <ranges>

#include "sim/study/central.hpp"

namespace artel::sim {
namespace {

/// How many subtasks for each core are told to a worker ahead of time, so that their inputs can be fetched.
constexpr std::size_t booked_per_core = 1;
/// How far down the ready subtasks it looks.
constexpr std::size_t turns_per_core = 4;
/// A transfer that delays nothing still takes two links from others. Of 0.5, 2, 4 and 8, this serves the experiment
/// best.
constexpr double price_of_transfers = 2;
/// What it costs, in lengths of the subtask, to bring a coupled task to a node that it is not yet on, once it has as
/// many as its deadline needs. Of 0, 0.5 and 2, this serves the experiment best.
constexpr double price_of_spreading = 0.5;
/// It needs more nodes if those that it has would take over this share of the time left.
constexpr double share_of_time_to_plan_with = 0.7;

/// At each event it shares out what is ready: the task with the nearest deadline first, those already late
/// last, and within a task by upward rank, each subtask to the worker where it would end soonest. Workers fetch from
/// each other while they compute. Files that are lost are made again.
class Modern final : public Central {
 public:
  Modern(const Scenario& scenario, std::uint64_t seed) : Central(scenario, seed), desks_(machines_.size()) {}

  void on_changed() override { advance(); }

 private:
  using Item = std::pair<std::size_t, SubtaskId>;
  using InlineFile = std::pair<std::size_t, FileId>;

  struct Desk {
    std::vector<Item> booked;
    std::map<Item, Duration> running;  // Since when.
    std::set<InlineFile> fetching;
    std::set<InlineFile> uploading;
    std::size_t asked = 0;  // For files, ever. It spreads the readers of a file over its holders.
  };
  struct Pending {
    Table<SubtaskId, bool> waiting;  // To be run, and not running.
    std::set<std::size_t> ready;     // Places in the job's order.
  };

  void on_submitted(Job& job) override { review(job); }
  void on_returned() override { review_all(); }

  void on_lost(std::size_t node) override {
    desks_[node] = {};
    review_all();
  }

  bool is_trusted(std::size_t machine) const { return machine == server() || workers_[machine].trusted; }

  bool is_available(const Job& job, FileId file) const {
    return std::ranges::any_of(job.holders[file], [this](std::size_t holder) { return is_trusted(holder); });
  }

  void review_all() {
    for (auto& [job, pending] : pending_) review(jobs_[job]);
  }

  /// Works out afresh what must run, from the results backward.
  void review(Job& job) {
    Pending& pending = pending_[job.number] = {Table<SubtaskId, bool>(job.graph.size())};
    Table<FileId, bool> wanted(job.holders.size());
    for (const FileId result : job.graph.task().results) {
      wanted[result] = true;
      deliver(job, result);
    }
    std::set<Item> running;
    for (const Desk& desk : desks_) {
      for (const auto& [item, since] : desk.running) running.insert(item);
    }
    for (auto subtask = job.order.rbegin(); subtask != job.order.rend(); ++subtask) {
      const Step& step = job.steps[*subtask];
      const bool needed = !step.last_success || std::ranges::any_of(job.graph[*subtask].outputs, [&](FileId output) {
        return wanted[output] && !is_available(job, output);
      });
      if (!needed || running.contains({job.number, *subtask})) continue;
      pending.waiting[*subtask] = true;
      for (const FileId input : step.inputs) wanted[input] = true;
      consider(job, *subtask);
    }
  }

  void consider(const Job& job, SubtaskId subtask) {
    const Step& step = job.steps[subtask];
    Pending& pending = pending_.at(job.number);
    if (pending.waiting[subtask] &&
        std::ranges::all_of(step.inputs, [&](FileId input) { return is_available(job, input); }) &&
        job.has_run(step.after))
      pending.ready.insert(step.place);
  }

  void decide() override {
    std::erase_if(pending_, [this](const auto& pending) { return jobs_[pending.first].is_done(); });
    share_out();
    for (std::size_t node = 0; node < workers_.size(); ++node) work(node);
  }

  std::vector<std::size_t> jobs_by_urgency() const {
    std::vector<std::size_t> jobs;
    for (const auto& [job, pending] : pending_) jobs.push_back(job);
    std::ranges::stable_sort(jobs, {}, [this](std::size_t job) {
      const std::set<std::size_t>& ready = pending_.at(job).ready;
      const double path = ready.empty() ? 0 : jobs_[job].steps[jobs_[job].order[*ready.begin()]].rank;
      return std::pair(jobs_[job].due < world_.events.now() + from_seconds(path), jobs_[job].due);
    });
    return jobs;
  }

  /// For each core, in how many seconds it should be free.
  std::multiset<double> cores_of(std::size_t node) const {
    std::multiset<double> cores;
    for (const auto& [item, since] : desks_[node].running) {
      const Job& job = jobs_[item.first];
      const double takes = job.steps[item.second].estimate / machines_[node].speed;
      const double left = std::max(takes - to_seconds(world_.events.now() - since), takes / 10);
      for (std::uint32_t core = 0; core < job.graph.needs(item.second).cores; ++core) cores.insert(left);
    }
    while (cores.size() < workers_[node].resources.cores) cores.insert(0);
    return cores;
  }

  /// For each worker, how long it would take to fetch what it has not yet asked for.
  std::vector<double> fetch_times(const Job& job, const Step& step) const {
    std::vector<double> seconds(workers_.size());
    for (const FileId input : step.inputs) {
      const auto bytes = static_cast<double>(job.workload.bytes_of(input));
      const double source_rate = machines_[source_of(job, input)].bytes_per_second;
      for (std::size_t node = 0; node < workers_.size(); ++node) {
        if (holds(job, input, node) || desks_[node].fetching.contains({job.number, input})) continue;
        seconds[node] += bytes / std::min(source_rate, machines_[node].bytes_per_second);
      }
    }
    return seconds;
  }

  /// In how many seconds a worker should have each core free, and its link.
  struct Prospect {
    std::multiset<double> cores;
    double link = 0;
  };
  struct Bid {
    double cost = 0;
    double end = 0;
    double fetching = 0;
    std::size_t node = 0;
  };

  using Bookings = std::vector<std::pair<Item, Bid>>;

  void share_out() {
    Bookings standing = renew_prospects();
    if (book_what_is_ready(standing)) move_to_idle_cores(std::move(standing));
  }

  /// Returns the bookings that still stand, which the prospects count.
  Bookings renew_prospects() {
    prospects_.clear();
    Bookings standing;
    for (std::size_t node = 0; node < workers_.size(); ++node) {
      Prospect& prospect = prospects_.emplace_back(Prospect{cores_of(node)});
      for (const auto& [job, file] : desks_[node].fetching)
        prospect.link += static_cast<double>(jobs_[job].workload.bytes_of(file)) / machines_[node].bytes_per_second / 2;
      std::erase_if(desks_[node].booked, [this](Item item) {
        return !pending_.contains(item.first) ||
               !pending_.at(item.first).ready.contains(jobs_[item.first].steps[item.second].place);
      });
      for (const Item& item : desks_[node].booked)
        pencil_in(item, standing.emplace_back(item, bid_of(node, item, 0)).second);
    }
    return standing;
  }

  /// False if more is ready than it looks at.
  bool book_what_is_ready(const Bookings& standing) {
    std::size_t turns_left = 0;
    for (const Worker& worker : workers_) turns_left += turns_per_core * worker.resources.cores;
    std::set<Item> booked;
    for (const auto& [item, bid] : standing) booked.insert(item);
    for (const std::size_t job : jobs_by_urgency()) {
      for (const std::size_t place : pending_.at(job).ready) {
        const Item item{job, jobs_[job].order[place]};
        const std::optional<Bid> bid = booked.contains(item) ? std::nullopt : best_bid(item);
        if (!bid) continue;
        // One that is not booked yet still counts against its worker, so that slower ones get what comes after it.
        pencil_in(item, *bid);
        if (has_room(bid->node)) desks_[bid->node].booked.push_back(item);
        if (--turns_left == 0) return false;
      }
    }
    return true;
  }

  /// What is booked moves only to a core that would stand idle, since its inputs are already on their way.
  void move_to_idle_cores(Bookings standing) {
    std::ranges::stable_sort(standing, std::greater{}, [](const auto& booking) { return booking.second.end; });
    for (const auto& [item, bid] : standing) {
      const std::optional<Bid> rival = best_bid(item);
      if (!rival || rival->cost >= bid.end || desks_[rival->node].booked.size() >= workers_[rival->node].free.cores)
        continue;
      std::erase(desks_[bid.node].booked, item);
      desks_[rival->node].booked.push_back(item);
      pencil_in(item, *rival);
    }
  }

  bool has_room(std::size_t node) const {
    return desks_[node].booked.size() < workers_[node].free.cores + (booked_per_core * workers_[node].resources.cores);
  }

  Bid bid_of(std::size_t node, Item item, double fetching) const {
    const Job& job = jobs_[item.first];
    const Prospect& prospect = prospects_[node];
    const double start = std::max(*std::next(prospect.cores.begin(), job.graph.needs(item.second).cores - 1),
                                  fetching > 0 ? prospect.link + fetching : 0);
    const double end = start + (std::max(job.steps[item.second].estimate, 1e-3) / machines_[node].speed);
    return {end + (price_of_transfers * fetching), end, fetching, node};
  }

  /// The nodes that run a job or are booked for it, or else made the subtask's inputs. None if it needs more of them.
  std::set<std::size_t> nodes_to_keep_to(const Job& job, const Step& step) const {
    std::set<std::size_t> nodes;
    for (const FileId input : step.inputs) {
      if (job.graph.task().files[input].maker) nodes.insert(job.holders[input].front());
    }
    if (nodes.empty() && step.children.empty()) return {};
    for (std::size_t node = 0; node < workers_.size(); ++node) {
      const auto is_of_the_job = [&job](Item item) { return item.first == job.number; };
      if (std::ranges::any_of(desks_[node].booked, is_of_the_job) ||
          std::ranges::any_of(std::views::keys(desks_[node].running), is_of_the_job))
        nodes.insert(node);
    }
    double power = 0;
    for (const std::size_t node : nodes) power += machines_[node].speed * workers_[node].resources.cores;
    const double time_left = to_seconds(job.due - world_.events.now());
    const bool needs_more = time_left > 0 && static_cast<double>(job.unrun) * step.estimate >
                                                 power * time_left * share_of_time_to_plan_with;
    return needs_more ? std::set<std::size_t>() : nodes;
  }

  std::optional<Bid> best_bid(Item item) const {
    const Job& job = jobs_[item.first];
    const std::set<std::size_t> own = nodes_to_keep_to(job, job.steps[item.second]);
    const std::vector<double> fetching = fetch_times(job, job.steps[item.second]);
    std::optional<Bid> best;
    for (std::size_t node = 0; node < workers_.size(); ++node) {
      if (!workers_[node].trusted || !satisfies(workers_[node].resources, job.graph.needs(item.second))) continue;
      Bid bid = bid_of(node, item, fetching[node]);
      if (!own.empty() && !own.contains(node)) bid.cost += price_of_spreading * job.steps[item.second].estimate;
      if (!best || bid.cost < best->cost) best = bid;
    }
    return best;
  }

  void pencil_in(Item item, const Bid& bid) {
    const std::uint32_t cores = jobs_[item.first].graph.needs(item.second).cores;
    Prospect& prospect = prospects_[bid.node];
    prospect.cores.erase(prospect.cores.begin(), std::next(prospect.cores.begin(), cores));
    for (std::uint32_t core = 0; core < cores; ++core) prospect.cores.insert(bid.end);
    prospect.link += bid.fetching;
  }

  /// The file must be available.
  std::size_t source_of(const Job& job, FileId file) const {
    return std::ranges::min(job.holders[file], {}, [this](std::size_t holder) {
      return std::pair(!is_trusted(holder),
                       static_cast<double>(desks_[holder].asked + 1) / machines_[holder].bytes_per_second);
    });
  }

  /// A worker starts the first subtask whose inputs it has, so its core does not wait while another could run.
  void work(std::size_t node) {
    if (!machines_[node].is_up() || !machines_[server()].is_up()) return;
    std::erase_if(desks_[node].booked, [&](const Item& item) {
      Job& job = jobs_[item.first];
      bool supplied = true;
      for (const FileId input : job.steps[item.second].inputs) supplied = fetch(node, job, input) && supplied;
      if (!supplied || !satisfies(workers_[node].free, job.graph.needs(item.second))) return false;
      begin(node, job, item.second);
      return true;
    });
  }

  /// True if it is there.
  bool fetch(std::size_t node, Job& job, FileId file) {
    if (holds(job, file, node)) return true;
    if (!desks_[node].fetching.emplace(job.number, file).second) return false;
    const std::size_t source = source_of(job, file);
    ++desks_[source].asked;
    copy(node, Exchange::Direction::in, source, job, file, [this, node, &job, file](bool /*arrived*/) {
      desks_[node].fetching.erase({job.number, file});
      work(node);
    });
    return false;
  }

  void begin(std::size_t node, Job& job, SubtaskId subtask) {
    Pending& pending = pending_.at(job.number);
    pending.waiting[subtask] = false;
    pending.ready.erase(job.steps[subtask].place);
    desks_[node].running[{job.number, subtask}] = world_.events.now();
    reserve(node, job.graph.needs(subtask));
    run(node, job, subtask, [this, node, &job, subtask] {
      desks_[node].running.erase({job.number, subtask});
      release(node, job.graph.needs(subtask));
      if (!job.is_done()) {
        for (const SubtaskId child : job.steps[subtask].children) consider(job, child);
        for (const FileId output : job.graph[subtask].outputs) deliver(job, output);
      }
      advance();
    });
  }

  void deliver(Job& job, FileId file) {
    if (!job.graph.is_result(file) || holds(job, file, server())) return;
    const auto holder =
        std::ranges::find_if(job.holders[file], [this](std::size_t node) { return machines_[node].is_up(); });
    if (holder == job.holders[file].end() || !desks_[*holder].uploading.emplace(job.number, file).second) return;
    copy(*holder, Exchange::Direction::out, server(), job, file, [this, node = *holder, &job, file](bool arrived) {
      desks_[node].uploading.erase({job.number, file});
      arrived ? advance() : deliver(job, file);
    });
  }

  std::vector<Desk> desks_;
  std::vector<Prospect> prospects_;
  std::map<std::size_t, Pending> pending_;  // Of the jobs that are not done.
};

}  // namespace

std::unique_ptr<Scheduler> make_modern(const Scenario& scenario, std::uint64_t seed) {
  return std::make_unique<Modern>(scenario, seed);
}

}  // namespace artel::sim

#include "sim/study/scenario_file.hpp"

#include <algorithm>
#include <set>

#include "lib/base/text.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/values.hpp"
#include "lib/task/limits.hpp"
#include "lib/task/load/local_folder.hpp"
#include "sim/study/tasks.hpp"

namespace artel::sim {
namespace {

using task_file::Entry;
using task_file::quote;
using task_file::refuse;
using task_file::refuse_at;

constexpr std::pair speed_range{0.001, 1000.0};
constexpr std::uint64_t link_min = 1U << 10U;
constexpr std::uint64_t scenario_size_max = std::uint64_t{1} << 50U;
constexpr std::uint64_t usual_memory = std::uint64_t{16} << 30U;
constexpr std::size_t file_changes_max = 5'000'000;

/// One map of the file, whose values may be absent.
class Section {
 public:
  Section(const task_file::Node& map, std::initializer_list<std::string_view> known, std::string_view owner)
      : keys_(map, known, owner), line_(map.line) {}

  const Entry* find(std::string_view key) const { return keys_.find(key); }
  std::size_t line() const { return line_; }
  Resources resources() const { return task_file::read_resources(keys_, scope_); }

  std::optional<std::uint32_t> count(std::string_view key, std::uint32_t least, std::uint32_t most) const {
    return find(key) != nullptr ? std::optional(read_count(*find(key), scope_, least, most)) : std::nullopt;
  }

  std::optional<Duration> duration(std::string_view key, Duration least = 0s) const {
    return find(key) != nullptr ? std::optional(read_duration(*find(key), scope_, least)) : std::nullopt;
  }

  std::optional<double> amount(std::string_view key, std::pair<double, double> range) const {
    if (find(key) == nullptr) return std::nullopt;
    const double amount = read_amount(*find(key), scope_);
    if (amount < range.first || amount > range.second)
      refuse_at(find(key)->key->line, "{} cannot be {}; write a number from {} to {}", quote(key), amount, range.first,
                range.second);
    return amount;
  }

  /// A link's may end in `/s`.
  std::optional<std::uint64_t> size(std::string_view key, std::uint64_t least = 0) const {
    if (find(key) == nullptr) return std::nullopt;
    std::string_view text = read_text(*find(key));
    if (key == "link" && text.ends_with("/s")) text.remove_suffix(2);
    const std::optional<std::uint64_t> size = parse_size(text);
    if (!size || *size < least || *size > scenario_size_max) {
      refuse_at(find(key)->key->line, "{} cannot be {}; write bytes{}, such as 12M, from {} to {}", quote(key),
                quote(text), key == "link" ? " a second" : "", format_size(least), format_size(scenario_size_max));
    }
    return size;
  }

  void forbid(std::initializer_list<std::string_view> keys, std::string_view where) const {
    for (const std::string_view key : keys) {
      if (find(key) != nullptr) refuse_at(find(key)->key->line, "{} means nothing {}; remove it", quote(key), where);
    }
  }

 private:
  inline static const task_file::Vars no_vars;
  task_file::Keys keys_;
  task_file::Scope scope_{&no_vars};
  std::size_t line_;
};

class ScenarioReader {
 public:
  ScenarioReader(std::filesystem::path folder, std::uint64_t seed) : folder_(std::move(folder)), random_(seed) {}

  Scenario read(const task_file::Node& root) {
    if (root.kind != task_file::Node::Kind::map)
      refuse_at(root.line, "a scenario is a map; give it 'nodes' and 'tasks'");
    const Section top(root, {"nodes", "boards", "tasks", "events", "latency", "heartbeat", "measure"}, "a scenario");
    for (const Entry& group : entries_of(top, "nodes", "{lab: {count: 4, cores: 2}}")) read_nodes(group);
    read_boards(top.find("boards"));
    for (const Entry& task : entries_of(top, "tasks", "{heat: {width: 8, steps: 5, work: 10s}}")) read_task(task);
    if (const Entry* events = top.find("events")) read_events(*events);
    read_times(top);
    std::ranges::stable_sort(scenario_.arrivals, {}, &Arrival::at);
    std::ranges::stable_sort(scenario_.changes, {}, &Change::at);
    return std::move(scenario_);
  }

 private:
  static const std::vector<Entry>& entries_of(const Section& top, std::string_view key, std::string_view example) {
    const Entry* entry = top.find(key);
    if (entry == nullptr || read_map(*entry, example).entries.empty())
      refuse("the scenario has no {0}; add them like {0}: {1}", key, example);
    return entry->value->entries;
  }

  void read_times(const Section& top) {
    scenario_.timing.heartbeat = top.duration("heartbeat", 10ms).value_or(scenario_.timing.heartbeat);
    scenario_.latency = top.duration("latency", 1us).value_or(scenario_.latency);
    if (scenario_.timing.heartbeat < 3 * scenario_.latency)
      refuse("a heartbeat must outlast a round trip; make 'heartbeat' at least three times 'latency'");
    if (top.find("measure") == nullptr) return;
    const Section measure(read_map(*top.find("measure"), "{from: 1m, until: 10m}"), {"from", "until"}, "'measure'");
    scenario_.measure_from = measure.duration("from");
    const Duration first = std::ranges::min_element(scenario_.arrivals, {}, &Arrival::at)->at;
    scenario_.measure_until = measure.duration("until", scenario_.measure_from.value_or(first) + 1ms);
  }

  /// The group's name stands for all its machines, and each is `name-1`, `name-2` and so on.
  void add_hosts(std::vector<Host>& hosts, const Host& like, std::uint32_t count, std::size_t line) {
    const std::size_t first = scenario_.nodes.size() + scenario_.boards.size();
    const auto give_name = [&](const std::string& name, std::size_t from, std::size_t until) {
      if (!machines_.try_emplace(name, from, until).second)
        refuse_at(line, "two machines would be called {}; rename a group of nodes", quote(name));
    };
    give_name(like.name, first, first + count);
    for (std::uint32_t number = 0; number < count; ++number) {
      hosts.emplace_back(like).name = fmt::format("{}-{}", like.name, number + 1);
      give_name(hosts.back().name, first + number, first + number + 1);
    }
  }

  void read_nodes(const Entry& entry) {
    const Section group(read_map(entry, "{count: 4, cores: 2}"),
                        {"count", "cores", "memory", "gpus", "tags", "resources", "speed", "link"}, "a group of nodes");
    task_file::check_name(entry.key->text, entry.key->line);
    Host host{entry.key->text, group.resources(), group.amount("speed", speed_range).value_or(1)};
    if (group.find("memory") == nullptr) host.resources.memory = usual_memory;
    if (const auto link = group.size("link", link_min)) host.bytes_per_second = static_cast<double>(*link);
    add_hosts(scenario_.nodes, host, group.count("count", 1, scenario_nodes_max).value_or(1), entry.key->line);
    if (scenario_.nodes.size() > scenario_nodes_max)
      refuse_at(entry.key->line, "that is over {} nodes; use fewer", scenario_nodes_max);
    kinds_of_node_.insert(host.resources);
  }

  void read_boards(const Entry* entry) {
    Host host{"board"};
    if (entry == nullptr) return add_hosts(scenario_.boards, host, 1, 0);
    const Section boards(read_map(*entry, "{count: 2, link: 100M}"), {"count", "link"}, "'boards'");
    if (const auto link = boards.size("link", link_min)) host.bytes_per_second = static_cast<double>(*link);
    add_hosts(scenario_.boards, host, boards.count("count", 1, scenario_boards_max).value_or(1), entry->key->line);
  }

  void read_task(const Entry& entry) {
    const Section task(read_map(entry, "{width: 8, steps: 5, work: 10s}"),
                       {"at", "count", "every", "deadline", "width", "steps", "coupling", "work", "spread", "data",
                        "file", "trace", "time_scale", "data_scale", "user"},
                       "a task");
    const std::string& name = entry.key->text;
    task_file::check_name(name, entry.key->line);
    const std::uint32_t count = task.count("count", 1, scenario_tasks_max).value_or(1);
    if (scenario_.arrivals.size() + count > scenario_tasks_max)
      refuse_at(entry.key->line, "that is over {} tasks; use fewer", scenario_tasks_max);
    const Duration at = task.duration("at").value_or(0s);
    const Duration every = task.duration("every").value_or(0s);
    if (to_seconds(every) * (count - 1) > to_seconds(duration_max))
      refuse_at(entry.key->line, "{} would arrive for over 100 days; lower 'count' or 'every'", quote(name));

    Workload model = task_file::at_line(entry.key->line, [&] { return workload_in(task, count); });
    if (const auto deadline = task.duration("deadline", 1ms)) model.task.deadline = deadline;
    if (const Entry* user = task.find("user")) model.user = read_text(*user);
    for (const RuleId rule : rules_in_use(model.task)) {
      const Rule& used = model.task.rules[rule];
      if (std::ranges::none_of(kinds_of_node_, [&used](const Resources& node) { return satisfies(node, used.needs); }))
        refuse_at(entry.key->line, "no node has what {} needs; add one under 'nodes'", quote(used.name));
    }
    const double spread = task.amount("spread", {0, 1}).value_or(0);
    for (std::uint32_t copy = 0; copy < count; ++copy) {
      Workload workload = model;
      spread_work(workload, spread, random_);
      christen(workload, count == 1 ? name : fmt::format("{}-{}", name, copy + 1), scenario_.arrivals.size());
      scenario_.arrivals.push_back({at + (every * copy), std::move(workload)});
    }
  }

  Workload workload_in(const Section& task, std::uint32_t copies) {
    if (task.find("trace") != nullptr) return counted(trace_in(task), copies);
    task.forbid({"time_scale", "data_scale"}, "without 'trace'");
    const Behaviour usual{task.duration("work").value_or(10s), task.size("data").value_or(0)};
    if (task.find("file") != nullptr) return counted(file_in(task, usual), copies);
    const Grid grid{task.count("width", 1, scenario_subtasks_max).value_or(1),
                    task.count("steps", 1, scenario_subtasks_max).value_or(1),
                    task.count("coupling", 0, scenario_subtasks_max).value_or(1), usual.work, usual.output_bytes};
    const double subtasks = 1.0 * grid.width * grid.steps * copies;
    count_in(subtasks, subtasks * std::clamp(grid.coupling, 1U, grid.width));
    return workload_of(grid);
  }

  Workload trace_in(const Section& task) const {
    task.forbid({"file", "width", "steps", "coupling", "work", "data"}, "beside 'trace'");
    const std::string& path = read_text(*task.find("trace"));
    const std::optional<Workflow> workflow = read_trace(folder_ / path);
    if (!workflow)
      refuse("{} is no WfFormat or DAX trace that can be read; name a task file under 'file'", quote(path));
    return workload_of(
        *workflow, {task.amount("time_scale", {0, 1e6}).value_or(1), task.amount("data_scale", {0, 1e6}).value_or(1)});
  }

  Workload file_in(const Section& task, const Behaviour& usual) const {
    task.forbid({"width", "steps", "coupling"}, "beside 'file'");
    const std::string& path = read_text(*task.find("file"));
    LoadedTask loaded = load_task_file(folder_ / path);
    if (loaded.task.grows())
      refuse("{} loops over files that only a real run makes; give the loop a range for the simulation", quote(path));
    return workload_of(std::move(loaded), usual);
  }

  Workload counted(Workload workload, std::uint32_t copies) {
    const auto& subtasks = workload.task.subtasks;
    const auto links_of = [](const Subtask& subtask) { return subtask.inputs.size() + subtask.after.size(); };
    std::size_t links = workload.task.files.size();
    for (const Subtask& subtask : subtasks) {
      links += links_of(subtask);
      for (const SubtaskId parent : subtask.after)
        links += subtasks[parent].kind == SubtaskKind::junction ? links_of(subtasks[parent]) : 0;
    }
    if (subtasks.empty()) refuse("that task has no subtasks; give it some");
    count_in(static_cast<double>(subtasks.size()) * copies, static_cast<double>(links) * copies);
    return workload;
  }

  void count_in(double subtasks, double inputs) {
    subtasks_ += subtasks;
    inputs_ += inputs;
    if (subtasks_ > scenario_subtasks_max || inputs_ > scenario_inputs_max) {
      refuse("a scenario holds at most {} subtasks with {} inputs in all; use fewer or smaller tasks",
             scenario_subtasks_max, scenario_inputs_max);
    }
  }

  void read_events(const Entry& events) {
    constexpr std::string_view example = "{at: 1m, machine: lab-1, down: 30s}";
    if (events.value->kind != task_file::Node::Kind::list)
      refuse_at(events.key->line, "'events' must be a list; write each like - {}", example);
    for (const Entry& item : events.value->entries) {
      if (item.value->kind != task_file::Node::Kind::map)
        refuse_at(item.value->line, "an event must be a map; write it like {}", example);
      const Section event(*item.value, {"at", "machine", "down", "speed", "link"}, "an event");
      const std::vector<Change> changes = changes_in(event);
      if (event.find("at") == nullptr || event.find("machine") == nullptr || changes.empty())
        refuse_at(event.line(), "an event needs 'at', 'machine', and 'down', 'speed' or 'link'; write it like {}",
                  example);
      const auto [first, end] = machines_called(*event.find("machine"));
      if (first >= scenario_.nodes.size()) event.forbid({"speed"}, "for a board");
      for (std::size_t machine = first; machine < end; ++machine) {
        for (const Change& change : changes) scenario_.changes.emplace_back(change).machine = machine;
      }
      if (scenario_.changes.size() > file_changes_max)
        refuse_at(event.line(), "that is over {} changes; use fewer events", file_changes_max);
    }
  }

  static std::vector<Change> changes_in(const Section& event) {
    std::vector<Change> changes;
    const Duration at = event.duration("at").value_or(0s);
    if (const auto speed = event.amount("speed", speed_range)) changes.push_back({at, 0, Change::Kind::speed, *speed});
    if (const auto link = event.size("link", link_min))
      changes.push_back({at, 0, Change::Kind::link, static_cast<double>(*link)});
    if (const Entry* down = event.find("down")) {
      changes.push_back({at, 0, Change::Kind::fail});
      if (lower_case(read_text(*down)) != "forever")
        changes.push_back({at + *event.duration("down", 1ms), 0, Change::Kind::recover});
    }
    return changes;
  }

  std::pair<std::size_t, std::size_t> machines_called(const Entry& entry) const {
    const std::string& name = read_text(entry);
    if (const auto found = machines_.find(name); found != machines_.end()) return found->second;
    task_file::Suggestion suggestion(name);
    for (const auto& [known, range] : machines_) suggestion.consider(known);
    refuse_at(
        entry.key->line, "no machine is called {}; {}", quote(name),
        suggestion.or_else(fmt::format("name a group, or one of it such as {}", quote(scenario_.nodes.front().name))));
  }

  std::filesystem::path folder_;
  Random random_;
  Scenario scenario_;
  std::map<std::string, std::pair<std::size_t, std::size_t>> machines_;
  std::set<Resources> kinds_of_node_;
  double subtasks_ = 0;
  double inputs_ = 0;
};

}  // namespace

Scenario load_scenario(const std::filesystem::path& path, std::uint64_t seed) {
  return task_file::in_file(path.string(), [&] {
    const task_file::Document document(task_file::read_whole(path, "give the path of a scenario file, or --generate"));
    return ScenarioReader(path.parent_path(), seed).read(document.root());
  });
}

}  // namespace artel::sim

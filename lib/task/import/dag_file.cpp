#include "lib/task/import/dag_file.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "lib/base/text.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

constexpr auto harmless_keywords = std::to_array<std::string_view>(
    {"category", "dot", "jobstate_log", "node_status_file", "priority", "save_point_file", "set_job_attr"});

/// With what to do instead.
constexpr auto refused_keywords = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"abort-dag-on", "remove it, and run the task with --fail-fast"},
    {"config", "remove it"},
    {"connect", "put the nodes in one DAG, and use PARENT"},
    {"env", "set 'environment' in the submit files"},
    {"final", "make it a JOB after all others, which runs only if they succeed"},
    {"maxjobs", "remove it: the agents' cores and memory limit what runs at once"},
    {"pin_in", "put the nodes in one DAG, and use PARENT"},
    {"pin_out", "put the nodes in one DAG, and use PARENT"},
    {"pre_skip", "remove it"},
    {"provisioner", "remove it, and start agents with `artel launch`"},
    {"reject", "remove it if the DAG is meant to run"},
    {"script", "make the script a JOB of its own, or call it from the job"},
    {"service", "remove it, and start the service yourself"},
    {"splice", "put its nodes in this DAG, or import it by itself"},
    {"subdag", "put its nodes in this DAG, or import it by itself"},
    {"tolerance", "remove it"},
});

class DagReader {
 public:
  DagReader(const std::filesystem::path& file, Remarks& remarks) : folder_(file.parent_path()), remarks_(remarks) {}

  Dag read(const std::filesystem::path& file, std::string_view bytes) && {
    read_all(statements_in(file, bytes), 0);
    // The rest may name nodes that come later.
    dag_.parents.resize(dag_.nodes.size());
    for (std::size_t index = 0; index < deferred_.size(); ++index) remarks_.attempt([&] { apply(index); });
    for (const auto& wanted : wanted_) remarks_.attempt([&] { describe(dag_.nodes[wanted.first], wanted.second); });
    if (dag_.nodes.empty()) {
      remarks_.throw_if_refused();
      refuse_in({file, 1}, "there is no JOB here; give a WfFormat, DAX or DAGMan file");
    }
    tidy(dag_.parents);
    try {
      dag_.order = order_of(dag_.parents, [&](std::uint32_t node) { return dag_.nodes[node].name; });
    } catch (const Mistake& mistake) {
      remarks_.add_refusal(at(deferred_[mistake.line].place, mistake.what()));
    }
    return std::move(dag_);
  }

 private:
  using Statements = std::span<const Statement>;

  void read_all(Statements rest, std::size_t depth) {
    while (!rest.empty()) {
      const Statement& statement = rest.front();
      rest = rest.subspan(1);
      std::shared_ptr<const Description> inner;
      if (statement.text.ends_with('{') && !statement.text.starts_with('{')) inner = read_braces(statement.place, rest);
      remarks_.attempt([&] { read_one(statement, inner, depth); });
    }
  }

  std::shared_ptr<const Description> read_braces(const Place& place, Statements& rest) {
    const auto close = std::ranges::find_if(rest, [](const Statement& line) { return line.text.starts_with('}'); });
    if (close == rest.end()) throw Refusals({at(place, "this '{' is never closed; put '}' on a line of its own")});
    if (close->text != "}") remarks_.add_refusal(at(close->place, "words follow the '}'; use SUBMIT-DESCRIPTION"));
    const Statements inner(rest.begin(), close);
    rest = rest.subspan(inner.size() + 1);
    return std::make_shared<Description>(description_of(inner, remarks_));
  }

  void read_one(const Statement& statement, const std::shared_ptr<const Description>& inner, std::size_t depth) {
    const Place& place = statement.place;
    std::string_view rest = statement.text;
    const std::string_view spelling = take_word(rest);
    const std::string keyword = lower_case(spelling);
    const auto* const refused = std::ranges::find(refused_keywords, keyword, [](auto entry) { return entry.first; });
    const bool is_first = std::exchange(is_first_, false);
    if (keyword == "job" || keyword == "node") {
      add_node(rest, place, inner);
    } else if (keyword == "submit-description") {
      if (!inner) refuse_in(place, "{} lacks its '{{'; put that at the end of this line", spelling);
      named_[std::string(take_word(rest))] = inner;
    } else if (keyword == "parent" || keyword == "vars" || keyword == "retry" || keyword == "done") {
      deferred_.push_back(statement);
    } else if (keyword == "include") {
      const std::filesystem::path file = (folder_ / rest).lexically_normal();
      if (depth > nesting_max || !included_.insert(file).second) {
        refuse_in(place, "{} is included twice, or over {} deep; remove this line", quote(rest), nesting_max);
      }
      read_all(read_statements(file, place), depth + 1);
    } else if (std::ranges::find(harmless_keywords, keyword) != harmless_keywords.end()) {
      remarks_.leave_out(std::string(spelling));
    } else if (refused != refused_keywords.end()) {
      // Lines that name its node are not at fault.
      if (keyword == "subdag") take_word(rest);
      if (keyword == "subdag" || keyword == "splice" || keyword == "final" || keyword == "service") {
        refused_nodes_.emplace(take_word(rest));
      }
      refuse_in(place, "{} cannot be carried over; {}", spelling, refused->second);
    } else if (is_first) {
      throw Refusals({at(place, fmt::format("{} starts no WfFormat, DAX or DAGMan file; give one", quote(spelling)))});
    } else {
      refuse_in(place, "{} is no DAGMan command that Artel knows; correct or remove it", quote(spelling));
    }
  }

  void add_node(std::string_view rest, const Place& place, const std::shared_ptr<const Description>& inner) {
    const std::string name(take_word(rest));
    const std::string_view submit = take_word(rest);
    if (submit.empty()) refuse_in(place, "this JOB lacks its submit file; write JOB NAME FILE");
    const auto index = static_cast<std::uint32_t>(dag_.nodes.size());
    if (index == subtasks_max) throw Refusals({at(place, fmt::format("over {} nodes; split the DAG", subtasks_max))});
    if (const auto [first, is_new] = places_.emplace(name, index); !is_new) {
      refuse_in(place, "the node {} repeats the one on line {}; rename one", quote(name),
                dag_.nodes[first->second].place.line);
    }
    Dag::Node& node = dag_.nodes.emplace_back(Dag::Node{.name = name, .place = place, .description = inner});
    if (!inner) wanted_[index] = submit;
    while (!rest.empty()) {
      const std::string_view word = take_word(rest);
      if (lower_case(word) == "dir" && !rest.empty()) {
        node.folder = take_word(rest);
      } else if (lower_case(word) == "noop" || lower_case(word) == "done") {
        skip(index);
      } else {
        refuse_in(place, "{} cannot follow a JOB; write DIR FOLDER, NOOP or DONE", quote(word));
      }
    }
  }

  void skip(std::uint32_t node) {
    wanted_.erase(node);
    dag_.nodes[node].description = nullptr;
  }

  void describe(Dag::Node& node, const std::string& submit) {
    if (const auto named = named_.find(submit); named != named_.end()) {
      node.description = named->second;
      return;
    }
    const std::filesystem::path file = (folder_ / node.folder / submit).lexically_normal();
    auto& read = files_[file];
    if (!read) read = std::make_shared<Description>(description_of(read_statements(file, node.place), remarks_));
    node.description = read;
  }

  std::vector<std::uint32_t> find(std::string_view name, const Place& place) {
    if (const auto found = places_.find(name); found != places_.end()) return {found->second};
    if (refused_nodes_.contains(name)) return {};
    if (lower_case(name) != "all_nodes") refuse_in(place, "no node is named {}; add its JOB", quote(name));
    count_links(dag_.nodes.size(), place);
    std::vector<std::uint32_t> all(dag_.nodes.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  void count_links(std::size_t more, const Place& place) {
    if ((links_ += more) <= links_max) return;
    throw Refusals({at(place, fmt::format("over {} dependencies and VARS; split the DAG", links_max))});
  }

  void apply(std::size_t index) {
    const Place& place = deferred_[index].place;
    std::string_view rest = deferred_[index].text;
    const std::string keyword = lower_case(take_word(rest));
    if (keyword == "parent") return add_edges(rest, index);
    const std::vector<std::uint32_t> nodes = find(take_word(rest), place);
    if (keyword == "vars") return add_vars(rest, nodes, place);
    if (keyword == "done") {
      for (const std::uint32_t node : nodes) skip(node);
      return;
    }
    const std::uint32_t retries = count_in({"RETRY", std::string(take_word(rest)), place}, 0, retries_max);
    if (!rest.empty()) refuse_in(place, "{} cannot be carried over; remove it to retry any failure", quote(rest));
    for (const std::uint32_t node : nodes) dag_.nodes[node].retries = retries;
  }

  void add_edges(std::string_view rest, std::size_t index) {
    const Place& place = deferred_[index].place;
    std::vector<Parent> parents;
    std::string_view word = take_word(rest);
    const bool has_parents = lower_case(word) != "child";
    for (; !rest.empty() && lower_case(word) != "child"; word = take_word(rest)) {
      for (const std::uint32_t parent : find(word, place)) parents.push_back({parent, index});
    }
    if (!has_parents || rest.empty()) refuse_in(place, "this line is incomplete; write PARENT NAME... CHILD NAME...");
    while (!rest.empty()) {
      for (const std::uint32_t child : find(take_word(rest), place)) {
        count_links(parents.size(), place);
        dag_.parents[child].insert(dag_.parents[child].end(), parents.begin(), parents.end());
      }
    }
  }

  void add_vars(std::string_view rest, const std::vector<std::uint32_t>& nodes, const Place& place) {
    std::string_view after = rest;
    const std::string first = lower_case(take_word(after));
    const bool is_placed = (first == "append" || first == "prepend") && !after.starts_with('=');
    if (is_placed) rest = after;
    while (!rest.empty()) {
      const auto var = std::make_shared<Dag::Var>(Dag::Var{take_var(rest, place), is_placed && first == "append"});
      count_links(nodes.size(), place);
      for (const std::uint32_t node : nodes) dag_.nodes[node].vars.push_back(var);
    }
  }

  static Setting take_var(std::string_view& rest, const Place& place) {
    const std::size_t equals = std::min(rest.find('='), rest.size() - 1);
    Setting setting{lower_case(trimmed(rest.substr(0, equals))), "", place};
    rest = trimmed(rest.substr(equals + 1));
    if (is_setting_name(setting.name) && rest.starts_with('"')) {
      for (rest.remove_prefix(1); !rest.empty() && !rest.starts_with('"'); rest.remove_prefix(1)) {
        if (rest.starts_with("\\\"") || rest.starts_with("\\\\")) rest.remove_prefix(1);
        setting.value += rest.front();
      }
      if (!rest.empty()) {
        rest = trimmed(rest.substr(1));
        return setting;
      }
    }
    refuse_in(place, R"(these VARS cannot be read; write NAME="VALUE", with \" for a quote inside)");
  }

  std::filesystem::path folder_;
  Remarks& remarks_;
  Dag dag_;
  bool is_first_ = true;
  std::vector<Statement> deferred_;  // A parent's `line` is a place in here, since there may be several files.
  std::map<std::string, std::uint32_t, std::less<>> places_;
  std::set<std::string, std::less<>> refused_nodes_;
  std::map<std::uint32_t, std::string> wanted_;  // The name of each node's submit file or description.
  std::map<std::string, std::shared_ptr<const Description>> named_;
  std::map<std::filesystem::path, std::shared_ptr<const Description>> files_;
  std::set<std::filesystem::path> included_;
  std::size_t links_ = 0;
};

}  // namespace

Dag read_dag(const std::filesystem::path& file, std::string_view bytes, Remarks& remarks) {
  return DagReader(file, remarks).read(file, bytes);
}

}  // namespace artel::task_file

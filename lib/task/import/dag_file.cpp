#include "lib/task/import/dag_file.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "lib/base/text.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/words.hpp"

namespace artel::task_file {
namespace {

constexpr std::size_t splices_max = 100'000;
/// A file counts each time that it is spliced.
constexpr std::size_t spliced_bytes_max = 256 * mebibyte;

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
    {"service", "remove it, and start the service yourself"},
    {"subdag", "make it a SPLICE, or import it by itself"},
    {"tolerance", "remove it"},
});

class DagReader {
 public:
  DagReader(const std::filesystem::path& file, Remarks& remarks) : folder_(file.parent_path()), remarks_(remarks) {}

  Dag read(const std::filesystem::path& file, std::string_view bytes) && {
    read_scope({.file = identity_of(file)}, statements_in(file, bytes), 0);
    if (dag_.nodes.empty()) {
      remarks_.throw_if_refused();
      refuse_in({file, 1}, "there is no JOB here; give a WfFormat, DAX or DAGMan file");
    }
    tidy(dag_.parents);
    try {
      dag_.order = order_of(dag_.parents, [&](std::uint32_t node) { return dag_.nodes[node].name; });
    } catch (const Mistake& mistake) {
      remarks_.add_refusal(edge_places_[mistake.line], "{}", mistake.what());
    }
    return std::move(dag_);
  }

 private:
  using Statements = std::span<const Statement>;
  using Nodes = std::vector<std::uint32_t>;

  /// The nodes that a splice stands for as a child, and as a parent.
  struct Splice {
    Nodes initial;
    Nodes terminal;
  };

  /// The outermost DAG, or one splice. Neither sees the other's names.
  struct Scope {
    std::filesystem::path file;
    std::filesystem::path folder;  // From the outermost DAG's.
    std::string prefix;
    std::vector<Statement> deferred;  // These may name nodes that come later.
    std::map<std::string, std::uint32_t, std::less<>> nodes;
    std::map<std::string, Splice, std::less<>> splices;
    std::set<std::string, std::less<>> refused_nodes;
    std::map<std::uint32_t, std::string> wanted;  // The name of each node's submit file or description.
    std::map<std::string, std::shared_ptr<const Description>> named;
    std::set<std::filesystem::path> included;
  };

  static std::filesystem::path identity_of(const std::filesystem::path& file) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(file, ignored);
  }

  Scope& scope() { return scopes_.back(); }

  void read_scope(Scope inner, Statements statements, std::size_t depth) {
    scopes_.push_back(std::move(inner));
    read_all(statements, depth);
    dag_.parents.resize(dag_.nodes.size());
    for (const Statement& statement : scope().deferred) remarks_.attempt([&] { apply(statement); });
    for (const auto& wanted : scope().wanted) {
      remarks_.attempt([&] { describe(dag_.nodes[wanted.first], wanted.second); });
    }
    scopes_.pop_back();
  }

  void read_all(Statements rest, std::size_t depth) {
    while (!rest.empty()) {
      const Statement& statement = rest.front();
      rest = rest.subspan(1);
      constexpr std::size_t overhead = 64;  // Even a short line takes time.
      count_spliced(statement.text.size() + overhead, statement.place);
      std::shared_ptr<const Description> inner;
      if (statement.text.ends_with('{') && !statement.text.starts_with('{')) inner = read_braces(statement.place, rest);
      remarks_.attempt([&] { read_one(statement, inner, depth); });
    }
  }

  std::shared_ptr<const Description> read_braces(const Place& place, Statements& rest) {
    const auto close = std::ranges::find_if(rest, [](const Statement& line) { return line.text.starts_with('}'); });
    if (close == rest.end()) give_up_in(place, "this '{{' is never closed; put '}}' on a line of its own");
    if (close->text != "}") remarks_.add_refusal(close->place, "words follow the '}}'; use SUBMIT-DESCRIPTION");
    const Statements inner(rest.begin(), close);
    rest = rest.subspan(inner.size() + 1);
    for (const Statement& line : inner) count_spliced(line.text.size() + sizeof(Setting), place);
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
      scope().named[std::string(take_word(rest))] = inner;
    } else if (keyword == "parent" || keyword == "vars" || keyword == "retry" || keyword == "done" ||
               keyword == "script") {
      scope().deferred.push_back(statement);
    } else if (keyword == "splice") {
      add_splice(rest, place, depth);
    } else if (keyword == "include") {
      const std::filesystem::path file = (folder_ / scope().folder / rest).lexically_normal();
      if (depth > nesting_max || !scope().included.insert(file).second) {
        refuse_in(place, "{} is included twice, or over {} deep; remove this line", quote(rest), nesting_max);
      }
      read_all(statements_of(file, place), depth + 1);
    } else if (std::ranges::find(harmless_keywords, keyword) != harmless_keywords.end()) {
      remarks_.leave_out(std::string(spelling));
    } else if (refused != refused_keywords.end()) {
      // Lines that name its node are not at fault.
      if (keyword == "subdag") take_word(rest);
      if (keyword == "subdag" || keyword == "final" || keyword == "service") {
        scope().refused_nodes.emplace(take_word(rest));
      }
      refuse_in(place, "{} cannot be carried over; {}", spelling, refused->second);
    } else if (is_first) {
      give_up_in(place, "{} starts no WfFormat, DAX or DAGMan file; give one", quote(spelling));
    } else {
      refuse_in(place, "{} is no DAGMan command that Artel knows; correct or remove it", quote(spelling));
    }
  }

  void add_node(std::string_view rest, const Place& place, const std::shared_ptr<const Description>& inner) {
    const std::string name(take_word(rest));
    const std::string_view submit = take_word(rest);
    if (submit.empty()) refuse_in(place, "this JOB lacks its submit file; write JOB NAME FILE");
    const auto index = static_cast<std::uint32_t>(dag_.nodes.size());
    if (index == subtasks_max) give_up_in(place, "over {} nodes; split the DAG", subtasks_max);
    check_new(name, place);
    scope().nodes.emplace(name, index);
    count_spliced(scope().prefix.size() + scope().folder.native().size(), place);
    Dag::Node& node = dag_.nodes.emplace_back(
        Dag::Node{.name = scope().prefix + name, .place = place, .folder = scope().folder, .description = inner});
    if (!inner) scope().wanted[index] = submit;
    while (!rest.empty()) {
      const std::string_view word = take_word(rest);
      if (lower_case(word) == "dir" && !rest.empty()) {
        node.folder = scope().folder / take_word(rest);
      } else if (lower_case(word) == "noop" || lower_case(word) == "done") {
        skip(index, lower_case(word) == "done");
      } else {
        refuse_in(place, "{} cannot follow a JOB; write DIR FOLDER, NOOP or DONE", quote(word));
      }
    }
  }

  void check_new(const std::string& name, const Place& place) {
    if (const auto first = scope().nodes.find(name); first != scope().nodes.end()) {
      refuse_in(place, "the node {} repeats the one on line {}; rename one", quote(name),
                dag_.nodes[first->second].place.line);
    }
    if (scope().splices.contains(name)) refuse_in(place, "{} already names a SPLICE; rename one", quote(name));
  }

  void add_splice(std::string_view rest, const Place& place, std::size_t depth) {
    const std::string name(take_word(rest));
    check_new(name, place);
    Splice& splice = scope().splices[name];  // Lines that name it are not at fault if it is refused.
    const std::string_view file_name = take_word(rest);
    const bool has_folder = !rest.empty();
    const bool is_whole = !has_folder || (lower_case(take_word(rest)) == "dir" && !rest.empty());
    const std::filesystem::path folder = has_folder ? scope().folder / take_word(rest) : scope().folder;
    if (file_name.empty() || !is_whole || !rest.empty()) {
      refuse_in(place, "this SPLICE cannot be read; write SPLICE NAME FILE, and DIR FOLDER if it has one");
    }
    if (depth >= nesting_max || ++splices_ > splices_max) {
      give_up_in(place, "over {} splices, or over {} deep; use fewer", splices_max, nesting_max);
    }
    const std::filesystem::path file = (folder_ / folder / file_name).lexically_normal();
    const std::filesystem::path identity = identity_of(file);
    if (std::ranges::find(scopes_, identity, &Scope::file) != scopes_.end()) {
      refuse_in(place, "{} is spliced into itself; remove this line", quote(file_name));
    }
    const auto first = static_cast<std::uint32_t>(dag_.nodes.size());
    read_scope({.file = identity, .folder = folder, .prefix = scope().prefix + name + '+'}, statements_of(file, place),
               depth + 1);
    if (dag_.nodes.size() == first) refuse_in(place, "{} has no JOB; remove this SPLICE", quote(file_name));
    splice = ends_of(first);
  }

  /// Of the nodes from this one on, which so far depend only on each other.
  Splice ends_of(std::uint32_t first) const {
    Splice splice;
    std::vector<bool> has_children(dag_.nodes.size() - first);
    for (std::uint32_t node = first; node < dag_.nodes.size(); ++node) {
      if (dag_.parents[node].empty()) splice.initial.push_back(node);
      for (const Parent& parent : dag_.parents[node]) has_children[parent.job - first] = true;
    }
    for (std::uint32_t node = first; node < dag_.nodes.size(); ++node) {
      if (!has_children[node - first]) splice.terminal.push_back(node);
    }
    return splice;
  }

  const std::vector<Statement>& statements_of(const std::filesystem::path& file, const Place& place) {
    const auto known = dag_files_.find(file);
    if (known != dag_files_.end()) return known->second;
    return dag_files_.emplace(file, read_statements(file, place)).first->second;
  }

  void count_spliced(std::size_t bytes, const Place& place) {
    if (scopes_.size() == 1 || (spliced_bytes_ += bytes) <= spliced_bytes_max) return;
    give_up_in(place, "the splices come to over {} MiB; split the DAG", spliced_bytes_max / mebibyte);
  }

  void skip(std::uint32_t node, bool is_done) {
    scope().wanted.erase(node);
    dag_.nodes[node].description = nullptr;
    dag_.nodes[node].is_done |= is_done;
  }

  void describe(Dag::Node& node, const std::string& submit) {
    if (const auto named = scope().named.find(submit); named != scope().named.end()) {
      node.description = named->second;
      return;
    }
    const std::filesystem::path file = (folder_ / node.folder / submit).lexically_normal();
    std::shared_ptr<Description>& read = submit_files_[file];
    if (!read) {
      read = std::make_shared<Description>(description_of(read_statements(file, node.place), remarks_));
      read->file = (node.folder / submit).lexically_normal();
    }
    node.description = read;
  }

  Nodes find(std::string_view name, const Place& place) {
    if (const auto found = scope().nodes.find(name); found != scope().nodes.end()) return {found->second};
    if (scope().refused_nodes.contains(name)) return {};
    if (scope().splices.contains(name)) {
      refuse_in(place, "{} is a SPLICE, which only PARENT and CHILD can name; move this line into its file",
                quote(name));
    }
    if (lower_case(name) != "all_nodes") refuse_in(place, "no node is named {}; add its JOB", quote(name));
    count_links(scope().nodes.size(), place);
    Nodes all;
    for (const auto& entry : scope().nodes) all.push_back(entry.second);
    return all;
  }

  Nodes find_end(std::string_view name, Nodes Splice::* end, const Place& place) {
    const auto splice = scope().splices.find(name);
    if (splice == scope().splices.end()) return find(name, place);
    count_links((splice->second.*end).size(), place);
    return splice->second.*end;
  }

  void count_links(std::size_t more, const Place& place) {
    if ((links_ += more) <= links_max) return;
    give_up_in(place, "over {} dependencies and VARS; split the DAG", links_max);
  }

  void apply(const Statement& statement) {
    const Place& place = statement.place;
    std::string_view rest = statement.text;
    const std::string keyword = lower_case(take_word(rest));
    if (keyword == "parent") return add_edges(rest, place);
    if (keyword == "script") return add_script(rest, place);
    const Nodes nodes = find(take_word(rest), place);
    if (keyword == "vars") return add_vars(rest, nodes, place);
    if (keyword == "done") {
      for (const std::uint32_t node : nodes) skip(node, true);
      return;
    }
    const std::uint32_t retries = count_in({"RETRY", std::string(take_word(rest)), place}, 0, retries_max);
    if (!rest.empty()) refuse_in(place, "{} cannot be carried over; remove it to retry any failure", quote(rest));
    for (const std::uint32_t node : nodes) dag_.nodes[node].retries = retries;
  }

  void add_script(std::string_view rest, const Place& place) {
    const auto script = std::make_shared<NodeScript>(read_node_script(rest, place, remarks_));
    for (const std::uint32_t node : find(script->node, place)) {
      if (script->kind == NodeScript::Kind::pre) dag_.nodes[node].pre = script;
      if (script->kind == NodeScript::Kind::post) dag_.nodes[node].post = script;
    }
  }

  void add_edges(std::string_view rest, const Place& place) {
    const std::size_t index = edge_places_.size();
    edge_places_.push_back(place);
    std::vector<Parent> parents;
    std::string_view word = take_word(rest);
    const bool has_parents = lower_case(word) != "child";
    for (; !rest.empty() && lower_case(word) != "child"; word = take_word(rest)) {
      for (const std::uint32_t parent : find_end(word, &Splice::terminal, place)) parents.push_back({parent, index});
    }
    if (!has_parents || rest.empty()) refuse_in(place, "this line is incomplete; write PARENT NAME... CHILD NAME...");
    while (!rest.empty()) {
      for (const std::uint32_t child : find_end(take_word(rest), &Splice::initial, place)) {
        count_links(parents.size(), place);
        dag_.parents[child].insert(dag_.parents[child].end(), parents.begin(), parents.end());
      }
    }
  }

  void add_vars(std::string_view rest, const Nodes& nodes, const Place& place) {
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
  std::deque<Scope> scopes_;        // Outermost first. A deque keeps them in place.
  std::vector<Place> edge_places_;  // A parent's `line` is a place in here, since there may be several files.
  std::map<std::filesystem::path, std::vector<Statement>> dag_files_;
  std::map<std::filesystem::path, std::shared_ptr<Description>> submit_files_;
  std::size_t splices_ = 0;
  std::size_t spliced_bytes_ = 0;
  std::size_t links_ = 0;
};

}  // namespace

Dag read_dag(const std::filesystem::path& file, std::string_view bytes, Remarks& remarks) {
  return DagReader(file, remarks).read(file, bytes);
}

}  // namespace artel::task_file

#include "cli/bridge/requests.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "cli/json_values.hpp"
#include "cli/local_fit.hpp"
#include "cli/open_tasks.hpp"
#include "lib/base/text.hpp"
#include "lib/task/names.hpp"

namespace artel::cli {
namespace {

/// An empty batch tells the task that its program is still there.
constexpr Duration keep_alive_interval = idle_limit_default / 4;

/// Its errors name no file, since the user has written none.
LoadedTask load_keys(const std::filesystem::path& path, std::string text) try {
  return load_task_text(path, std::move(text));
} catch (const InputError& error) {
  const std::string_view said = error.what();
  const std::string place = path.string() + ":1: ";
  throw InputError(std::string(said.starts_with(place) ? said.substr(place.size()) : said));
}

/// Turns requests into subtasks. docs/internals/bridge.md has their shapes.
class Stager {
 public:
  Stager(BatchWriter& writer, const Requests::Options& options, Answers& answers)
      : writer_(writer), options_(options), answers_(answers) {}

  void stage(const Json& request) {
    const auto id = request.value("id", RequestId{});
    try {
      if (request.contains("close")) {
        writer_.stage_closing();
        is_closed_ = true;
      } else {
        request.contains("fetch") ? stage_fetch(id, request) : stage_subtask(id, request);
      }
    } catch (const std::runtime_error& error) {
      if (request.contains("rule")) refused_rules_.insert(request.at("rule").get<std::string>());
      news_.emplace_back([id, reason = std::string(error.what())] { Answers::refuse(id, reason); });
    }
  }

  bool is_closed() const { return is_closed_; }
  /// For the loop's thread to do.
  std::vector<Action> take_news() { return std::exchange(news_, {}); }

 private:
  /// What all the subtasks of a rule start from.
  struct Template {
    LoadedTask task;
    std::optional<RuleId> rule;  // Once the open task has it.
  };

  void stage_fetch(RequestId id, const Json& request) {
    const auto path = request.at("fetch").get<std::string>();
    const auto file = writer_.graph().made().find(without_slash(path));
    if (file == writer_.graph().made().end()) throw InputError(fmt::format("no subtask makes {}", printable(path)));
    writer_.stage_result(file->second);
    news_.emplace_back([&answers = answers_, id, file = file->second, place = request.at("to").get<std::string>()] {
      answers.await_file(id, file, place);
    });
  }

  Template& template_for(const Json& request) {
    const auto name = request.at("rule").get<std::string>();
    if (const auto known = templates_.find(name); known != templates_.end()) return known->second;
    const Json file{{"subtasks", {{name, request.at("keys")}}}};
    // YAML has no surrogate pairs, so nothing is escaped that need not be.
    LoadedTask loaded = load_keys(options_.folder / "keys", file.dump());
    if (loaded.task.subtasks.size() != 1) throw InputError("a command is one subtask; leave out `foreach`");
    if (options_.machine) fit_to_this_machine(loaded.task, *options_.machine);
    loaded.task.results.clear();
    Rule& rule = loaded.task.rules.front();
    rule.loop = request.value("loop", std::vector<std::string>());
    for (std::uint32_t place = 1; place < rule.loop.size(); ++place) rule.lists.push_back(place);
    rule.reports_outputs = true;
    rule.stages_once = rule.is_worker;
    return templates_[name] = {std::move(loaded)};
  }

  void stage_subtask(RequestId id, const Json& request) {
    // Or it might read another subtask's file of the same path.
    for (const std::string& maker : request.value("makers", std::vector<std::string>())) {
      if (refused_rules_.contains(maker)) throw InputError(fmt::format("{} was refused", printable(maker)));
    }
    Template& common = template_for(request);
    Task task = common.task.task;
    BatchWriter::Sources sources =
        common.rule ? BatchWriter::Sources{options_.folder} : writer_.sources_of(common.task);
    Subtask& subtask = task.subtasks.front();
    subtask.values = request.value("values", std::vector<std::string>());
    std::vector<std::string> absolute(subtask.absolute_paths().begin(), subtask.absolute_paths().end());
    for (const Json& input : request.at("inputs")) {
      auto path = input.at("path").get<std::string>();
      if (input.contains("source")) sources.by_path[path] = input.at("source").get<std::string>();
      path.starts_with('/') ? absolute.push_back(path) : subtask.inputs.push_back(task.files.add({std::move(path)}));
    }
    std::ranges::sort(absolute);
    if (!absolute.empty()) subtask.absolute_inputs = std::move(absolute);
    for (const Json& output : request.at("outputs")) {
      subtask.outputs.push_back(task.files.add({.path = output.at("path").get<std::string>(),
                                                .maker = SubtaskId{},
                                                .is_optional = output.value("optional", false)}));
    }

    const Task& open = writer_.graph().graph().task();
    const auto next = static_cast<SubtaskId>(open.subtasks.size());
    writer_.stage(std::move(task), sources, common.rule);
    common.rule = open.subtasks[next].rule;
    if (open.rule_of(next).loop.empty()) templates_.erase(open.rule_of(next).name);
    news_.emplace_back([&answers = answers_, id, next] { answers.await_ending(id, next); });
  }

  BatchWriter& writer_;
  const Requests::Options& options_;
  Answers& answers_;
  std::map<std::string, Template> templates_;
  std::set<std::string> refused_rules_;
  std::vector<Action> news_;
  bool is_closed_ = false;
};

}  // namespace

Requests::Requests(Loop& loop, const Pool& pool, Answers& answers, Options options)
    : loop_(loop), answers_(answers), options_(std::move(options)), line_(pool), thread_([this] {
        try {
          serve();
        } catch (const SideLine::Stopped&) {
          return;
        } catch (...) {
          loop_.post([error = std::current_exception()] { std::rethrow_exception(error); });
        }
      }) {}

void Requests::serve() {
  BatchWriter writer(line_.connection(), options_.task);
  for (Stager stager(writer, options_, answers_); !stager.is_closed();) {
    read_some();
    const std::size_t whole = unread_.rfind('\n') + 1;
    if (whole == 0 && !unread_.empty()) continue;
    for (std::string_view lines(unread_.data(), whole); !lines.empty(); lines.remove_prefix(lines.find('\n') + 1))
      stager.stage(Json::parse(lines.substr(0, lines.find('\n'))));
    unread_.erase(0, whole);
    // Before the batch goes, so that no ending can come first.
    loop_.post([news = stager.take_news()] {
      for (const Action& action : news) action();
    });
    if (!writer.send()) throw Error("somebody else has added to the task, which belongs to this program alone");
  }
}

void Requests::read_some() {
  Loop& loop = line_.connection().loop();
  bool is_readable = false;
  loop.watch(STDIN_FILENO, [&is_readable] { is_readable = true; });
  loop.run_for(keep_alive_interval, [&is_readable] { return is_readable; });
  loop.unwatch(STDIN_FILENO);
  if (!is_readable) return;
  std::array<char, std::size_t{64} * 1024> bytes;  // NOLINT(*-member-init): it is only written to.
  const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
  if (count <= 0) throw ProgramGone();
  unread_.append(bytes.data(), static_cast<std::size_t>(count));
}

}  // namespace artel::cli

#include "lib/task/import/condor_job.hpp"

#include <algorithm>
#include <array>

#include "lib/base/text.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/values.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

namespace fs = std::filesystem;

/// Commands that would change what runs, where, or what comes of it. One that ends with '_' stands for all that start
/// so. Any other name is a harmless command, or a macro.
constexpr auto refused_commands = std::to_array<std::string_view>({
    "checkpoint_exit_code",
    "concurrency_limits",
    "concurrency_limits_expr",
    "container_",
    "cron_",
    "cuda_version",
    "deferral_",
    "docker_",
    "gpus_",
    "grid_resource",
    "jar_files",
    "machine_count",
    "on_exit_",
    "output_destination",
    "output_directory",
    "periodic_",
    "remote_initialdir",
    "request_",
    "require_gpus",
    "requirements",
    "retry_until",
    "shell",
    "stack_size",
    "success_exit_code",
    "transfer_input_remaps",
    "transfer_plugins",
    "use_oauth_services",
    "use_scitokens",
    "use_x509userproxy",
    "x509userproxy",
    "+postcmd",
    "+precmd",
    "+requirements",
    "+singularityimage",
});

constexpr auto known_requests =
    std::to_array<std::string_view>({"request_cpus", "request_disk", "request_gpus", "request_memory"});

bool is_refused_command(std::string name) {
  if (name.starts_with("my.")) name.replace(0, 3, "+");
  return std::ranges::find(known_requests, name) == known_requests.end() &&
         std::ranges::any_of(refused_commands, [&](std::string_view refused) {
           return refused.ends_with('_') ? name.starts_with(refused) : name == refused;
         });
}

std::optional<bool> parse_flag(std::string_view text) {
  const std::string value = lower_case(text);
  if (value == "true" || value == "yes" || value == "1") return true;
  if (value == "false" || value == "no" || value == "0") return false;
  return std::nullopt;
}

class JobReader {
 public:
  JobReader(Macros macros, const Dag::Node& node, const fs::path& folder, Remarks& remarks)
      : macros_(std::move(macros)), node_(node), folder_(folder), remarks_(remarks) {}

  CondorJob read() && {
    job_.place = node_.place;
    const auto initial = macros_.take({"initialdir", "initial_dir", "iwd"});
    home_ = node_.folder / (initial ? initial->value : "");
    job_.home = normal(home_);
    keeps_paths_ = flag("preserve_relative_paths", false);
    for (const auto part : {&JobReader::check_manner, &JobReader::read_command, &JobReader::read_environment,
                            &JobReader::read_needs, &JobReader::read_inputs, &JobReader::read_outputs}) {
      remarks_.attempt([&] { (this->*part)(); });
    }
    for (const Setting& setting : macros_.unused()) {
      if (is_refused_command(setting.name)) {
        remarks_.add_refusal(at(setting.place, quote(setting.name) + " cannot be carried over; remove it"));
      } else {
        remarks_.leave_out(setting.name);
      }
    }
    return std::move(job_);
  }

 private:
  bool flag(const std::string& name, bool otherwise) {
    const auto setting = macros_.take({name});
    if (!setting) return otherwise;
    if (const std::optional<bool> value = parse_flag(setting->value)) return *value;
    refuse_in(setting->place, "{} cannot be carried over as {}; write true or false", name, quote(setting->value));
  }

  /// Refuses a value that fails the test, which gets it in lower case.
  void allow_only(const std::string& name, auto test, std::string_view advice) {
    const auto setting = macros_.take({name});
    if (!setting || test(lower_case(setting->value))) return;
    remarks_.add_refusal(
        at(setting->place, fmt::format("{} cannot be carried over; {}", quote(name + " = " + setting->value), advice)));
  }

  void check_manner() {
    const auto is_vanilla = [](std::string_view value) { return value == "vanilla"; };
    const auto transfers = [](std::string_view value) { return value == "yes" || value == "if_needed"; };
    const auto is_on = [](std::string_view value) { return parse_flag(value) == true; };
    const auto is_off = [](std::string_view value) { return parse_flag(value) == false; };
    allow_only("universe", is_vanilla, "only vanilla jobs can, with their files listed");
    allow_only("should_transfer_files", transfers, "agents share no disk, so list the files to transfer");
    allow_only("getenv", is_off, "put the variables that the job needs in 'environment'");
    for (const char* name : {"hold", "noop_job"}) allow_only(name, is_off, "remove it");
    for (const char* name : {"transfer_input", "transfer_output", "transfer_error"})
      allow_only(name, is_on, "remove it");
  }

  /// From the DAG's folder if it lies in there, or else absolute.
  std::string normal(const fs::path& path) const {
    const fs::path whole = (folder_ / path).lexically_normal();
    const fs::path inside = whole.lexically_relative(folder_);
    if (inside == ".") return "";
    return std::string(without_slash((*inside.begin() == ".." ? whole : inside).native()));
  }

  static void refuse_url(const std::string& item, const Place& place) {
    if (item.find("://") == std::string::npos) return;
    refuse_in(place, "the URL {} cannot be carried over; use a file, or let the job transfer it", quote(item));
  }

  /// What an item of a list is called on the other side.
  std::string carried_name(const std::string& item) const {
    const std::string path = fs::path(item).lexically_normal();
    if (keeps_paths_ && is_safe_path(path)) return std::string(without_slash(path));
    return path.ends_with('/') ? "." : fs::path(path).filename().string();
  }

  void read_command() {
    const auto program = macros_.take({"executable"});
    const auto arguments = macros_.take({"arguments", "args"});
    const bool is_carried = flag("transfer_executable", true);
    if (!program) refuse_in(node_.place, "the node {} has no 'executable'; give it one", quote(node_.name));
    refuse_url(program->value, program->place);
    const std::string& path = program->value;
    const bool is_standard = path.starts_with("/bin/") || path.starts_with("/sbin/") || path.starts_with("/usr/");
    if (arguments) job_.command = split_arguments(*arguments);
    if (!is_standard && (is_carried || !path.starts_with('/'))) {
      job_.program = {normal(node_.folder / path), fs::path(path).filename(), program->place};
    }
    job_.command.insert(job_.command.begin(), job_.program ? "./" + job_.program->name : path);
  }

  void read_environment() {
    const auto setting = macros_.take({"environment", "env"});
    if (!setting) return;
    std::map<std::string, std::string> values;
    for (const std::string& entry : split_environment(*setting)) {
      const std::size_t equals = entry.find('=');
      if (equals == std::string::npos) refuse_in(setting->place, "{} has no value; write NAME=VALUE", quote(entry));
      const std::string name = entry.substr(0, equals);
      in_file(setting->place.file, [&] { check_variable_name(name, setting->place.line, Purpose::environment); });
      values[name] = entry.substr(equals + 1);
    }
    for (const auto& [name, value] : values) job_.rule.env.push_back({name, value});
  }

  void read_needs() {
    Rule& rule = job_.rule;
    const auto cores = macros_.take({"request_cpus", "requestcpus"});
    const auto gpus = macros_.take({"request_gpus", "requestgpus"});
    const auto memory = macros_.take({"request_memory", "requestmemory"});
    if (cores) rule.needs.cores = count_in(*cores, 1, processors_max);
    if (gpus) rule.needs.gpus = count_in(*gpus, 0, processors_max);
    if (memory) {
      const bool has_unit = memory->value.back() < '0' || memory->value.back() > '9';
      const auto bytes = parse_size(memory->value + (has_unit ? "" : "M"));
      if (!bytes) {
        refuse_in(memory->place, "{} cannot be carried over as {}; write a size such as 2GB", memory->name,
                  quote(memory->value));
      }
      rule.needs.memory = *bytes;
    }
    rule.retries = node_.retries;
    if (const auto retries = macros_.take({"max_retries"})) {
      // Each of DAGMan's tries has all of these.
      rule.retries = std::min((((rule.retries + 1) * (count_in(*retries, 0, retries_max) + 1)) - 1), retries_max);
    }
    if (const auto seconds = macros_.take({"allowed_execute_duration", "allowed_job_duration"})) {
      rule.timeout = std::chrono::seconds(count_in(*seconds, 1, static_cast<std::uint32_t>(duration_max / 1s)));
    }
  }

  void read_inputs() {
    if (const auto list = macros_.take({"transfer_input_files", "transferinputfiles"})) {
      for (const std::string& item : split_files(list->value)) {
        refuse_url(item, list->place);
        job_.inputs.push_back({normal(home_ / item), carried_name(item), list->place});
      }
    }
    const auto input = macros_.take({"input", "stdin"});
    if (!input || input->value == "/dev/null") return;
    refuse_url(input->value, input->place);
    job_.stdin_name = fs::path(input->value).filename();
    job_.inputs.push_back({normal(home_ / input->value), job_.stdin_name, input->place});
  }

  std::string output_path(const std::string& item, const Place& place) const {
    refuse_url(item, place);
    std::string path = normal(home_ / item);
    if (is_safe_path(path)) return path;
    refuse_in(place, "the output {} lies outside the DAG's folder, or is too long; move it in there", quote(item));
  }

  std::optional<Carried> stream(std::initializer_list<std::string> names) {
    const auto setting = macros_.take(names);
    if (!setting || setting->value == "/dev/null") return std::nullopt;
    return Carried{output_path(setting->value, setting->place), "", setting->place};
  }

  void read_outputs() {
    job_.stdout_file = stream({"output", "stdout"});
    job_.stderr_file = stream({"error", "stderr"});
    const auto list = macros_.take({"transfer_output_files", "transferoutputfiles"});
    const auto remapping = macros_.take({"transfer_output_remaps", "transferoutputremaps"});
    const auto remaps = remapping ? split_remaps(*remapping) : std::map<std::string, std::string>();
    std::vector<std::string> items = list ? split_files(list->value) : std::vector<std::string>();
    if (!list) {
      for (const auto& remap : remaps) items.push_back(remap.first);
    }
    const Place& place = list ? list->place : remapping.value_or(Setting{.place = node_.place}).place;
    for (const std::string& item : items) {
      const std::string name = fs::path(item).lexically_normal();
      if (!is_safe_path(name)) refuse_in(place, "the output {} is not inside the job's folder; move it", quote(item));
      const std::string carried = carried_name(item);
      const auto remap = remaps.contains(item) ? remaps.find(item) : remaps.find(carried);
      if (carried == ".") {
        job_.emptied.push_back(name);
      } else if (remap == remaps.end()) {
        job_.outputs.push_back({output_path(carried, place), name, place});
      } else {
        job_.outputs.push_back({output_path(remap->second, place), name, place});
      }
    }
    job_.lists_no_outputs = !list;
    if ((!list || !job_.emptied.empty()) && job_.home.starts_with('/')) {
      refuse_in(place, "the outputs of {} lie outside the DAG's folder; move its initialdir or DIR", quote(node_.name));
    }
  }

  Macros macros_;
  const Dag::Node& node_;
  const fs::path& folder_;
  Remarks& remarks_;
  fs::path home_;
  bool keeps_paths_ = false;
  CondorJob job_;
};

}  // namespace

std::vector<CondorJob> JobMaker::jobs_of(const Dag::Node& node) {
  ++nodes_;
  if (!node.description) return {{.rule = {.name = node.name}, .place = node.place}};

  Macros macros(remarks_, spent_);
  const auto provide = [&](std::initializer_list<std::string> names, const std::string& value) {
    for (const std::string& name : names) macros.define({name, value});
  };
  const auto define_vars = [&](bool is_appended) {
    for (const auto& var : node.vars) {
      if (var->is_appended == is_appended) macros.define(var->setting);
    }
  };
  provide({"job", "node_name", "dag_node_name"}, node.name);
  provide({"cluster", "clusterid"}, std::to_string(nodes_));
  provide({"itemindex", "row"}, "0");
  provide({"step"}, "$(process)");
  if (node.retries == 0) provide({"retry"}, "0");
  define_vars(false);
  for (const Setting& setting : node.description->settings) macros.define(setting);
  define_vars(true);

  std::uint32_t count = 1;
  if (const auto& queue = node.description->queue; queue && !queue->value.empty()) {
    count = count_in({"queue", macros.expand(queue->value, queue->place), queue->place}, 1, subtasks_max);
  }
  if ((jobs_ += count) > subtasks_max) {
    throw Refusals({at(node.place, fmt::format("over {} jobs; split the DAG", subtasks_max))});
  }
  std::vector<CondorJob> jobs;
  for (std::uint32_t process = 0; process < count; ++process) {
    provide({"process", "procid"}, std::to_string(process));
    jobs.push_back(JobReader(macros, node, folder_, remarks_).read());
    jobs.back().rule.name = count == 1 ? node.name : fmt::format("{}.{}", node.name, process);
  }
  return jobs;
}

}  // namespace artel::task_file

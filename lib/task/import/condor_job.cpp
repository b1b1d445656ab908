#include "lib/task/import/condor_job.hpp"

#include <algorithm>
#include <fstream>

#include "lib/base/text.hpp"
#include "lib/task/file/limits.hpp"
#include "lib/task/file/values.hpp"
#include "lib/task/import/dag_folder.hpp"
#include "lib/task/import/late_value.hpp"
#include "lib/task/import/queue.hpp"
#include "lib/task/import/refused_commands.hpp"
#include "lib/task/import/remaps.hpp"
#include "lib/task/names.hpp"

namespace artel::task_file {
namespace {

namespace fs = std::filesystem;

/// A slot's memory is a multiple of this, and it is the slot's that a job must not exceed.
constexpr std::uint64_t slot_memory_step = 128 * mebibyte;
constexpr std::uint64_t requested_memory_max = std::uint64_t{1} << 60U;

/// The largest size in the list, or 0 with no setting.
std::uint64_t memory_in(const std::optional<Setting>& setting) {
  if (!setting || lower_case(setting->value) == "undefined") return 0;
  std::uint64_t most = 0;
  for (const std::string& size : split_files(setting->value)) {
    const bool has_unit = size.back() < '0' || size.back() > '9';
    const auto bytes = parse_size(size + (has_unit ? "" : "M"));
    if (!bytes || *bytes > requested_memory_max) {
      refuse_in(setting->place, "{} cannot be carried over as {}; write a size such as 2GB", setting->name,
                quote(setting->value));
    }
    most = std::max(most, *bytes);
  }
  return most;
}

/// The most that HTCondor, with its default configuration, would give this job.
Resources take_requests(Macros& macros) {
  Resources needs;
  if (const auto cores = macros.take({"request_cpus", "requestcpus"}))
    needs.cores = count_in(*cores, 1, processors_max);
  if (const auto gpus = macros.take({"request_gpus", "requestgpus"})) needs.gpus = count_in(*gpus, 0, processors_max);

  const std::uint64_t first = memory_in(macros.take({"request_memory", "requestmemory"}));
  const auto listed = macros.take({"retry_request_memory"});
  const auto most = macros.take({"retry_request_memory_max"});
  const auto increase = macros.take({"retry_request_memory_increase"});
  if (first == 0) return needs;
  const std::uint64_t last = listed || most ? memory_in(listed ? listed : most) : first + memory_in(increase);
  needs.memory = (std::max(first, last) + slot_memory_step - 1) / slot_memory_step * slot_memory_step;
  return needs;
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
    const auto initial = macros_.take({"initialdir", "initial_dir", "iwd", "job_iwd"});
    home_ = node_.folder / (initial ? initial->value : "");
    job_.home = normal(home_);
    keeps_paths_ = flag({"preserve_relative_paths", "preserverelativepaths"}, false);
    for (const auto part : {&JobReader::check_manner, &JobReader::read_command, &JobReader::read_environment,
                            &JobReader::read_needs, &JobReader::read_inputs, &JobReader::read_outputs}) {
      remarks_.attempt([&] { (this->*part)(); });
    }
    for (const Setting& setting : macros_.untaken()) {
      if (const auto remedy = remedy_for_command(setting.name)) {
        remarks_.add_refusal(setting.place, "{} cannot be carried over; {}", quote(setting.name), *remedy);
      } else if (!macros_.was_filled_in(setting.name)) {
        remarks_.leave_out(setting.name);
      }
    }
    return std::move(job_);
  }

 private:
  bool flag(std::initializer_list<std::string> names, bool otherwise) {
    const auto setting = macros_.take(names);
    if (!setting) return otherwise;
    if (const std::optional<bool> value = parse_flag(setting->value)) return *value;
    refuse_in(setting->place, "{} cannot be carried over as {}; write true or false", setting->name,
              quote(setting->value));
  }

  /// Refuses each of these whose value fails the test, which gets it in lower case.
  void allow_only(std::initializer_list<std::string> names, auto test, std::string_view advice) {
    for (const std::string& name : names) {
      const auto setting = macros_.take({name});
      if (!setting || test(lower_case(setting->value))) continue;
      remarks_.add_refusal(setting->place, "{} cannot be carried over; {}", quote(name + " = " + setting->value),
                           advice);
    }
  }

  void check_manner() {
    const auto is_vanilla = [](std::string_view value) { return value == "vanilla"; };
    const auto transfers = [](std::string_view value) { return value == "yes" || value == "if_needed"; };
    const auto is_on = [](std::string_view value) { return parse_flag(value) == true; };
    const auto is_off = [](std::string_view value) { return parse_flag(value) == false; };
    allow_only({"universe", "jobuniverse"}, is_vanilla, "only vanilla jobs can, with their files listed");
    allow_only({"should_transfer_files", "shouldtransferfiles"}, transfers,
               "agents share no disk, so list the files to transfer");
    allow_only({"getenv", "get_env"}, is_off, "put the variables that the job needs in 'environment'");
    allow_only(
        {"hold", "noop_job", "manifest", "send_credential", "skip_if_dataflow", "suspend_job_at_exec", "want_io_proxy"},
        is_off, "remove it");
    allow_only({"transfer_input", "transfer_output", "transfer_error", "transferin", "transferout", "transfererr"},
               is_on, "remove it");
  }

  std::string normal(const fs::path& path) const { return path_from(folder_, path); }

  static void refuse_url(const std::string& item, const Place& place) {
    if (item.find("://") == std::string::npos) return;
    refuse_in(place, "the URL {} cannot be carried over; use a file, or let the job transfer it", quote(item));
  }

  /// What an item of a list is called on the other side.
  std::string carried_name(const std::string& item) const {
    const std::string path = fs::path(item).lexically_normal();
    if (keeps_paths_ && is_safe_path(with_late_names(path))) return std::string(without_slash(path));
    return path.ends_with('/') ? "." : fs::path(path).filename().string();
  }

  void read_command() {
    const auto program = macros_.take({"executable", "cmd"});
    const auto arguments = macros_.take_late({"arguments", "args"});
    const bool is_carried = flag({"transfer_executable", "transferexecutable"}, true);
    if (!program) refuse_in(node_.place, "the node {} has no 'executable'; give it one", quote(node_.name));
    refuse_url(program->value, program->place);
    const std::string& path = program->value;
    if (arguments) job_.command = split_arguments(*arguments);
    if (!is_system_program(path) && (is_carried || !path.starts_with('/'))) {
      job_.program = {normal(node_.folder / path), fs::path(path).filename(), program->place};
    }
    job_.command.insert(job_.command.begin(), job_.program ? "./" + job_.program->name : path);
  }

  void read_environment() {
    const auto setting = macros_.take_late({"environment", "env"});
    if (!setting) return;
    for (const std::string& entry : split_environment(*setting)) {
      const std::size_t equals = entry.find('=');
      if (equals == std::string::npos) refuse_in(setting->place, "{} has no value; write NAME=VALUE", quote(entry));
      const std::string name = entry.substr(0, equals);
      in_file(setting->place.file, [&] { check_variable_name(name, setting->place.line, Purpose::environment); });
      job_.environment[name] = entry.substr(equals + 1);
    }
  }

  void read_needs() {
    job_.rule.needs = take_requests(macros_);
    if (const auto retries = macros_.take({"max_retries", "jobmaxretries"})) {
      job_.max_retries = count_in(*retries, 0, retries_max);
    }
    for (const auto& limit : {macros_.take({"allowed_execute_duration", "allowedexecuteduration"}),
                              macros_.take({"allowed_job_duration", "allowedjobduration"})}) {
      if (!limit) continue;
      const Duration time = std::chrono::seconds(count_in(*limit, 1, static_cast<std::uint32_t>(duration_max / 1s)));
      job_.rule.timeout = std::min(time, job_.rule.timeout.value_or(time));
    }
  }

  void read_inputs() {
    // The last two differ from the first only in how the files travel.
    for (const auto& list : {macros_.take({"transfer_input_files", "transferinputfiles"}),
                             macros_.take({"public_input_files", "publicinputfiles"}),
                             macros_.take({"transfer_common_input", "commoninputfiles"})}) {
      if (!list) continue;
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
    if (is_safe_path(with_late_names(path))) return path;
    refuse_in(place, "the output {} lies outside the DAG's folder, or is too long; move it in there",
              quote(with_late_names(item)));
  }

  /// A file that is streamed is not transferred, and so not remapped.
  std::optional<Carried> stream(const std::optional<Setting>& setting, bool is_streamed, Remaps& remaps) {
    if (!setting || setting->value == "/dev/null") return std::nullopt;
    const std::string path = is_streamed ? setting->value : remaps.take(setting->value);
    return Carried{output_path(path, setting->place), "", setting->place};
  }

  std::string output_name(const std::string& item, const Place& place) const {
    std::string name = fs::path(item).lexically_normal();
    if (is_safe_path(with_late_names(name))) return name;
    refuse_in(place, "the output {} is not inside the job's folder; move it", quote(with_late_names(item)));
  }

  void read_outputs() {
    const auto when = macros_.take({"when_to_transfer_output", "whentotransferoutput"});
    job_.transfers_on_success = when && lower_case(when->value) == "on_success";
    const auto list = macros_.take_late({"transfer_output_files", "transferoutputfiles"});
    const auto remapping = macros_.take_late({"transfer_output_remaps", "transferoutputremaps"});
    Remaps remaps(remapping);
    job_.stdout_file =
        stream(macros_.take_late({"output", "stdout"}), flag({"stream_output", "streamout"}, false), remaps);
    job_.stderr_file =
        stream(macros_.take_late({"error", "stderr"}), flag({"stream_error", "streamerr"}, false), remaps);
    const Place& place = list ? list->place : node_.place;
    for (const std::string& item : split_files(list ? list->value : "")) {
      const std::string name = output_name(item, place);
      if (const std::string carried = carried_name(item); carried == ".") {
        job_.emptied.push_back(name);
      } else {
        job_.outputs.push_back({output_path(remaps.take(remaps.has(item) ? item : carried), place), name, place});
      }
    }
    job_.lists_no_outputs = !list;
    // The job may or may not make such a file, and a subtask's outputs are all or nothing.
    if (const auto unlisted = remaps.first_unused(); unlisted && job_.has_unlisted_outputs()) {
      refuse_in(remapping.value_or(Setting()).place,
                "transfer_output_remaps moves {}, which transfer_output_files does not name; list it there if the job "
                "always makes it, or else drop its remap",
                quote(with_late_names(*unlisted)));
    }
    if (job_.has_unlisted_outputs() && job_.home.starts_with('/')) {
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

bool is_system_program(std::string_view path) {
  return path.starts_with("/bin/") || path.starts_with("/sbin/") || path.starts_with("/usr/");
}

Cluster JobMaker::cluster_of(const Dag::Node& node) {
  Cluster cluster{.id = ++nodes_};
  if (!node.description) {
    cluster.jobs.push_back({.rule = {.name = node.name}});
    return cluster;
  }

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
  provide({"cluster", "clusterid"}, std::to_string(cluster.id));
  provide({"joblistid"}, "$(clusterid)");
  provide({"jobid"}, "$(clusterid).$(procid)");
  provide({"islinux"}, "1");
  provide({"iswindows", "taskid"}, "0");
  provide({"node"}, "");  // Only the parallel universe numbers its nodes.
  provide({"request_cpus"}, "$(requestcpus:)");
  provide({"request_memory"}, "$(requestmemory:)");
  provide({"retry"}, node.retries == 0 ? "0" : late_value(retry_variable));
  define_vars(false);
  for (const Setting& setting : node.description->settings) macros.define(setting);
  define_vars(true);

  const Queue queue = queue_of(*node.description, macros, folder_ / node.folder, remarks_);
  for (const fs::path& source : {node.description->file, queue.file}) {
    if (!source.empty()) cluster.sources.push_back(path_from(folder_, source));
  }
  const std::size_t count = queue.rows.size() * queue.steps;
  if ((jobs_ += count) > subtasks_max) {
    give_up_in(node.place, "over {} jobs; split the DAG", subtasks_max);
  }
  for (std::size_t process = 0; process < count; ++process) {
    const std::size_t row = process / queue.steps;
    Macros own = macros;
    for (const char* name : {"process", "procid"}) own.define({name, std::to_string(process)});
    for (const char* name : {"row", "itemindex"}) own.define({name, std::to_string(row)});
    own.define({"step", std::to_string(process % queue.steps)});
    for (Setting& item : items_of(queue, row)) own.define(std::move(item));
    cluster.jobs.push_back(JobReader(std::move(own), node, folder_, remarks_).read());
    cluster.jobs.back().rule.name = count == 1 ? node.name : fmt::format("{}.{}", node.name, process);
    if (const auto& program = cluster.jobs.back().program) note_services(*program);
  }
  return cluster;
}

/// Only the user can tell whether a program does without what it mentions.
void JobMaker::note_services(const Carried& program) {
  std::error_code ignored;
  if (!searched_programs_.insert(program.path).second || !fs::is_regular_file(folder_ / program.path, ignored)) return;
  constexpr std::streamsize searched_bytes = 65'536;
  std::string start(searched_bytes, '\0');
  std::ifstream(folder_ / program.path, std::ios::binary).read(start.data(), searched_bytes);
  for (const char* service : {"_CONDOR_JOB_AD", "_CONDOR_MACHINE_AD", "_CONDOR_SLOT", "condor_chirp"}) {
    if (start.find(service) == std::string::npos) continue;
    remarks_.note(fmt::format("they mention {}, which jobs do not get; check that they do without it", service),
                  program.path);
  }
}

}  // namespace artel::task_file

#include "lib/task/import/requests.hpp"

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/task/file/limits.hpp"

namespace artel::task_file {
namespace {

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

}  // namespace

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

}  // namespace artel::task_file

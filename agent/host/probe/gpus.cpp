#include "agent/host/probe/gpus.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "agent/host/probe/system_files.hpp"
#include "lib/base/error.hpp"

namespace artel {
namespace {

/// CUDA ignores all from the first entry that is no index or UUID, so `-1` and Slurm's `NoDevFiles` mean none.
std::vector<std::string> gpus_named_in(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string& name : split(list, ", ")) {
    if (!to_number(name) && !name.starts_with("GPU-") && !name.starts_with("MIG-")) break;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

/// CUDA counts from 0 among the devices that it may open, whatever numbers their files have.
std::vector<std::string> gpus_found_in(const std::filesystem::path& dev) {
  constexpr std::string_view prefix = "nvidia";
  std::vector<std::string> names;
  for (const std::filesystem::path& device : list_folder(dev)) {
    const std::string name = device.filename();
    if (name.starts_with(prefix) && to_number(name.substr(prefix.size())) && access(device.c_str(), R_OK | W_OK) == 0) {
      names.push_back(std::to_string(names.size()));
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> visible_gpus(const char* variable, const std::filesystem::path& dev) {
  return variable != nullptr ? gpus_named_in(variable) : gpus_found_in(dev);
}

GpuAllocator::GpuAllocator(const std::vector<std::string>& names) {
  for (const std::string& name : names) gpus_.push_back({name});
}

std::string GpuAllocator::allocate(RunId run, std::uint32_t count) {
  std::vector<Gpu*> usable;
  for (Gpu& gpu : gpus_) {
    if (!gpu.holder && (count == 1 || !gpu.name.starts_with("MIG-"))) usable.push_back(&gpu);
  }
  if (usable.size() < count) {
    throw Error(fmt::format("it needs {} GPUs, and a process can use only one of this agent's MIG devices", count));
  }
  std::string list;
  for (Gpu* gpu : std::span(usable).first(count)) {
    gpu->holder = run;
    list += list.empty() ? gpu->name : ',' + gpu->name;
  }
  return list;
}

void GpuAllocator::release(RunId run) {
  for (Gpu& gpu : gpus_) {
    if (gpu.holder == run) gpu.holder.reset();
  }
}

}  // namespace artel

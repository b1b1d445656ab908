#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agent/node/effects.hpp"

namespace artel {

inline constexpr const char* gpus_variable = "CUDA_VISIBLE_DEVICES";

/// As CUDA names them: those in the value of `gpus_variable`, or if that is null, the devices that we may open.
std::vector<std::string> visible_gpus(const char* variable, const std::filesystem::path& dev);

/// Lends each GPU to one run at a time.
class GpuAllocator {
 public:
  explicit GpuAllocator(const std::vector<std::string>& names);

  /// Returns the run's value of `gpus_variable`. Throws Error unless so many are free that one process can use
  /// together.
  std::string allocate(RunId run, std::uint32_t count);
  void release(RunId run);
  void add(const std::string& name) { gpus_.push_back({name}); }

 private:
  struct Gpu {
    std::string name;
    std::optional<RunId> holder;
  };

  std::vector<Gpu> gpus_;
};

}  // namespace artel

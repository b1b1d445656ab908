#include <doctest/doctest.h>
#include <fmt/core.h>

#include <fstream>

#include "agent/host/probe/cgroups.hpp"
#include "agent/host/probe/gpus.hpp"
#include "agent/host/probe/owner.hpp"
#include "agent/host/probe/system_files.hpp"
#include "agent/host/run/background.hpp"
#include "tests/unit/agent/host/node.hpp"

namespace artel {
namespace {

using Names = std::vector<std::string>;

struct Machine : Node {
  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((dir / name).parent_path());
    std::ofstream(dir / name) << text << '\n';
  }
};

TEST_CASE_FIXTURE(Machine, "the tightest of nested v2 cgroups counts") {
  CHECK(read_cgroup_limits(dir).cores == CgroupLimits{}.cores);
  write("proc/self/cgroup", "0::/job/step:1");
  write("proc/self/mountinfo", "1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:2 / /c\\040g rw shared:4 - cgroup2 none rw");
  write("c g/job/cpu.max", "350000 100000");
  write("c g/job/memory.max", "9000");
  write("c g/job/step:1/cpu.max", "max 100000");
  write("c g/job/step:1/memory.max", "max");
  write("c g/other/memory.max", "1");
  CHECK(read_cgroup_limits(dir).cores == 3);
  CHECK(read_cgroup_limits(dir).memory == 9000);

  write("c g/job/step:1/cpu.max", "20000 100000");
  write("c g/job/step:1/memory.high", "7000");
  CHECK(read_cgroup_limits(dir).cores == 1);
  CHECK(read_cgroup_limits(dir).memory == 7000);
}

TEST_CASE_FIXTURE(Machine, "v1 cgroups are found by controller, below the one that a container shows") {
  write("proc/self/cgroup", "5:name=systemd:/x\n4:memory:/box/inner\n3:cpu,cpuacct:/box\n0::/");
  write("proc/self/mountinfo",
        "2 1 0:2 /box /cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "3 1 0:3 /box /memory rw - cgroup cgroup rw,memory\n"
        "4 1 0:3 /neighbour /theirs rw - cgroup cgroup rw,memory");
  write("cpu/cpu.cfs_quota_us", "-1");
  write("cpu/cpu.cfs_period_us", "50000");
  write("memory/memory.limit_in_bytes", "9223372036854771712");
  write("memory/inner/memory.limit_in_bytes", "4096");
  write("theirs/memory.limit_in_bytes", "1");
  CHECK(read_cgroup_limits(dir).cores == CgroupLimits{}.cores);
  CHECK(read_cgroup_limits(dir).memory == 4096);
  write("cpu/cpu.cfs_quota_us", "100000");
  CHECK(read_cgroup_limits(dir).cores == 2);
}

TEST_CASE_FIXTURE(Machine, "GPUs are counted as CUDA counts them") {
  for (const char* name : {"nvidia2", "nvidia7", "nvidiactl", "nvidia-uvm"}) write(fmt::format("dev/{}", name), "");
  CHECK(visible_gpus(nullptr, dir / "dev") == Names{"0", "1"});
  CHECK(visible_gpus("3,MIG-a,3,-1,4", dir / "dev") == Names{"3", "MIG-a"});
  CHECK(visible_gpus("", dir / "dev").empty());
  CHECK(visible_gpus("NoDevFiles", dir / "dev").empty());
}

TEST_CASE_FIXTURE(Machine, "a sample takes in the agent's whole tree, and no mouse's battery") {
  write("proc/uptime", "12.50 40.00");
  write("proc/stat", "cpu  1000 200 300 9999 9 9 9 9 0 0\ncpu0 1 1 1");
  for (const int pid : {10, 11, 12, 99}) {
    write(fmt::format("proc/{}/stat", pid), "1 (a) b) S 1 1 1 0 -1 7 7 7 7 7 10 20 30 40 20 0");
  }
  write("proc/thread-self/children", "");
  write("proc/10/task/15/children", "11 ");
  write("proc/11/task/11/children", "12 ");
  write("sys/class/power_supply/BAT0/status", "Not charging");
  write("sys/class/power_supply/mouse/status", "Discharging");
  write("sys/class/power_supply/mouse/scope", "Device");
  for (const char* name : {"BAT0", "mouse"}) write(fmt::format("sys/class/power_supply/{}/type", name), "Battery");
  write("sys/class/power_supply/ucsi-source-psy-1/type", "USB");
  write("sys/class/power_supply/ucsi-source-psy-1/status", "Discharging");
  const OwnerSample sample = sample_owner(dir, 10).value();
  CHECK(sample.clock == 12500ms);
  CHECK(sample.machine_cpu == 15s);
  CHECK(sample.agent_cpu == 3s);
  CHECK_FALSE(sample.on_battery);
  write("sys/class/power_supply/BAT0/status", "Discharging");
  CHECK(sample_owner(dir, 10).value().on_battery);
  write("proc/stat", "");
  CHECK_FALSE(sample_owner(dir, 10));
}

TEST_CASE_FIXTURE(Machine, "descendants are found on a kernel that lists no children") {
  for (const auto& [pid, parent] : {std::pair(10, 1), {11, 10}, {12, 11}, {13, 1}})
    write(fmt::format("proc/{}/stat", pid), fmt::format("{} (a) S {} 1", pid, parent));
  const std::vector<Descendant> found = list_descendants(10, dir / "proc");
  CHECK(std::ranges::equal(found, std::vector{11, 12}, {}, &Descendant::pid));
}

TEST_CASE("a run that needs several GPUs gets no MIG device") {
  GpuAllocator allocator({"MIG-a", "MIG-b", "0", "1"});
  CHECK(allocator.allocate(RunId{1}, 2) == "0,1");
  CHECK_THROWS_AS(allocator.allocate(RunId{2}, 2), Error);
  CHECK(allocator.allocate(RunId{3}, 1) == "MIG-a");
}

TEST_CASE("what a command leaves running is waited for only while it may be writing") {
  using Verdict = BackgroundJudge::Verdict;
  const auto wait_for = [](const BackgroundSample& sample) {
    BackgroundJudge judge(TimePoint{});
    Duration waited{};
    Verdict verdict = Verdict::unclear;
    while ((verdict == Verdict::unclear || verdict == Verdict::writing) && waited < 1h)
      verdict = judge.judge(sample, TimePoint{} + (waited += 1s));
    return std::pair(verdict, waited);
  };
  CHECK(wait_for({}) == std::pair(Verdict::daemons, Duration(1s)));
  CHECK(wait_for({.is_draining = true}) == std::pair(Verdict::daemons, Duration(1s)));
  CHECK(wait_for({.is_runnable = true}) == std::pair(Verdict::overdue, Duration(5s)));
  CHECK(wait_for({.is_attached = true}) == std::pair(Verdict::overdue, Duration(5s)));
  CHECK(wait_for({.names_output = true}) == std::pair(Verdict::overdue, Duration(5s)));
  CHECK(wait_for({.open_output = "out"}) == std::pair(Verdict::overdue, Duration(10s)));
  CHECK(wait_for({.open_output = "out", .is_draining = true}) == std::pair(Verdict::stalled, Duration(60s)));
  CHECK(wait_for({.is_draining = true, .is_runnable = true}).first == Verdict::writing);
  CHECK(wait_for({.open_output = "out", .is_runnable = true}).first == Verdict::writing);
}

TEST_CASE("the owner is found active quickly, and gone slowly") {
  OwnerJudge judge;
  OwnerSample sample;
  const auto is_active_after = [&](int seconds, double owners_cores) {
    bool active = false;
    for (; seconds > 0; --seconds) {
      sample.clock += 1s;
      sample.agent_cpu += 6s;
      sample.machine_cpu += 6s + from_seconds(owners_cores);
      active = judge.is_active_after(sample);
    }
    return active;
  };
  CHECK(is_active_after(2, 1));
  CHECK_FALSE(is_active_after(1, 0));
  CHECK_FALSE(is_active_after(1, 500));
  CHECK_FALSE(is_active_after(60, 0.4));
  CHECK(is_active_after(2, 0.6));
  CHECK(is_active_after(60, 0.4));
  CHECK(is_active_after(29, 0.1));
  CHECK_FALSE(is_active_after(1, 0.1));
  sample.on_battery = true;
  CHECK(is_active_after(1, 0));
  sample.on_battery = false;
  CHECK_FALSE(is_active_after(1, 0));
  sample.clock += 8h;  // Asleep.
  CHECK(is_active_after(29, 0));
  CHECK_FALSE(is_active_after(2, 0));
}

}  // namespace
}  // namespace artel

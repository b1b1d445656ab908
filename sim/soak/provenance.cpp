#include "sim/soak/provenance.hpp"

#include "sim/soak/violation.hpp"
#include "sim/world/fan_out.hpp"

namespace artel::sim {
namespace {

/// A gather must not have missed any of the files that its own directories gave rise to.
void require_whole_gathers(const Ledger& ledger, const Runs& runs) {
  const Graph graph = graph_after(ledger, runs);
  for (const auto& [subtask, run] : runs) {
    const std::optional<SubtaskId> grown = graph.find(ledger.whole->key(subtask));
    if (!grown) continue;
    for (const FileId input : graph.all_inputs(*grown)) {
      const std::string& path = graph.task().files[input].path;
      const FileId file = ledger.file_at(path);
      require(run->read.contains(file) || ledger.is_absent(file), 2, "#{} did not read {}", index_of(subtask), path);
    }
  }
}

}  // namespace

const RunRecord* maker_of(const Ledger& ledger, FileId file, const Digest& digest) {
  for (const RunRecord* run : ledger.successes(*ledger.workload.task.files[file].maker)) {
    if (const auto wrote = run->wrote.find(file); wrote != run->wrote.end() && wrote->second == digest) return run;
  }
  return nullptr;
}

Runs provenance_of(const Ledger& ledger, const Ending& ending) {
  const Task& task = ledger.workload.task;
  Runs runs;
  Files files;
  std::vector<std::pair<FileId, Digest>> implied;
  implied.reserve(ending.manifest.size());
  for (const ResultFile& result : ending.manifest)
    implied.emplace_back(ledger.file_at(result.path), result.blob.digest);
  while (!implied.empty()) {
    const auto [file, digest] = implied.back();
    implied.pop_back();
    const auto [known, is_new] = files.emplace(file, digest);
    require(known->second == digest, 2, "the result rests on two different copies of {}", task.files[file].path);
    const std::optional<SubtaskId>& maker = task.files[file].maker;
    if (!is_new || !maker) continue;

    const RunRecord* run = maker_of(ledger, file, digest);
    require(run != nullptr, 2, "no run wrote this {}", task.files[file].path);
    if (ledger.workload.behaviours[*maker].writes_blank) continue;
    runs[*maker] = run;
    implied.insert(implied.end(), run->read.begin(), run->read.end());
    implied.insert(implied.end(), run->wrote.begin(), run->wrote.end());
  }
  require_whole_gathers(ledger, runs);
  return runs;
}

Graph graph_after(const Ledger& ledger, const Runs& runs) {
  const Task& task = ledger.workload.task;
  if (!task.grows() || !task.loops.empty()) return *ledger.whole;
  return Graph(expanded(task, [&](const std::string& directory) -> std::optional<std::vector<std::string>> {
    const auto run = runs.find(*task.files[ledger.file_at(directory)].maker);
    if (run == runs.end()) return std::nullopt;
    std::vector<std::string> paths;
    for (const auto& [file, digest] : run->second->wrote) {
      if (task.files[file].kind == FileKind::piece) paths.push_back(task.files[file].path);
    }
    return paths;
  }));
}

}  // namespace artel::sim

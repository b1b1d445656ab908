#pragma once

#include <string>
#include <vector>

#include "cli/dry_run.hpp"
#include "cli/explanation.hpp"
#include "cli/rule_stats.hpp"
#include "cli/timetable.hpp"
#include "lib/client/log_reader.hpp"
#include "lib/client/results.hpp"
#include "lib/client/run_folder.hpp"
#include "lib/task/import/workflow.hpp"

// What `--json` prints, each on one line. Scripts rely on these shapes: add fields, and never rename or drop one.
namespace artel::cli {

inline constexpr std::array<std::string_view, metric_count> metric_names{"cpu", "memory", "disk", "network", "queue"};

std::string shape_json(const Graph& graph);
std::string shape_json(const Workflow& workflow);
std::string plan_json(const Timetable& timetable);
std::string status_json(const Status& status);
std::string findings_json(const Status& status, const std::vector<Finding>& findings,
                          const std::vector<Ranking>& rankings);
std::string findings_json(const std::vector<Finding>& findings);
std::string event_json(const TaskEvent& event);
std::string log_json(const LogChunk& chunk, std::string_view text, std::uint64_t cut);
std::string summary_json(const Summary& summary);
std::string posting_json(const Status& status);
std::string accounts_json(const std::vector<Account>& accounts);
std::string listing_json(const std::vector<Summary>& tasks);
std::string nodes_json(const Directory& directory);
std::string blacklist_json(const Directory& directory);
std::string results_json(const Summary& summary, const std::string& folder, const Delivery& delivery);

std::string prospects_json(const std::vector<Prospect>& prospects);
std::string stats_json(const std::vector<RuleStats>& all);
std::string run_folder_json(const std::string& subtask, const std::string& folder, const std::string& script,
                            const RunFolder& made);
std::string removed_json(const std::vector<TaskId>& tasks);

}  // namespace artel::cli

#include "sim/study/json.hpp"

#include <nlohmann/json.hpp>

namespace artel::sim {
namespace {

using Json = nlohmann::ordered_json;

Json seconds_or_null(const std::optional<Duration>& time) { return time ? Json(to_seconds(*time)) : Json(); }

Json json_of(const Shares& shares) {
  return {
      {"useful_load", shares.useful}, {"lost", shares.lost}, {"transfers", shares.transfers}, {"idle", shares.idle}};
}

Json json_of(const Report& report) {
  Json json{{"scheduler", report.scheduler}, {"from", to_seconds(report.from)}, {"until", to_seconds(report.until)}};
  json.update(json_of(report.shares));
  json["done"] = report.done;
  json["on_time"] = report.on_time;
  json["makespan"] = seconds_or_null(report.makespan);
  json["reshuffles"] = report.reshuffles;
  json["file_bytes"] = report.file_bytes;
  json["messages"] = json["per_node_second"] = nullptr;
  if (const auto& traffic = report.traffic) {
    json["messages"] = traffic->messages;
    json["per_node_second"] = {{"messages", report.per_node_second(traffic->messages)},
                               {"bytes", report.per_node_second(traffic->bytes)}};
  }
  for (const Report::Outcome& task : report.tasks) {
    json["tasks"].push_back({{"name", task.name},
                             {"at", to_seconds(task.at)},
                             {"deadline", seconds_or_null(task.deadline)},
                             {"elapsed", seconds_or_null(task.elapsed)},
                             {"on_time", task.is_on_time()}});
  }
  for (const Shares& part : report.events) json["timeline"].push_back(json_of(part));
  return json;
}

}  // namespace

std::string reports_json(std::uint64_t seed, std::span<const Report> reports) {
  Json json{{"seed", seed}};
  for (const Report& report : reports) json["schedulers"].push_back(json_of(report));
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace artel::sim

#pragma once

#include "dashboard/pool_cache.hpp"
#include "dashboard/web/site.hpp"

namespace artel::cli {

/// Answers for the API and the metrics, with an error's status code if need be.
class Routes {
 public:
  explicit Routes(PoolCache& pool_cache) : pool_cache_(pool_cache) {}

  web::Response answer(const web::Target& target);

 private:
  struct Kept {
    web::Response response;
    TimePoint stale_at;
  };

  web::Response route(const web::Target& target);
  web::Response route_task(const std::string& id, std::string_view part, const web::Target& target);
  /// Viewers who ask the same at about the same time share one answer.
  web::Response shared(const std::string& key, std::string_view type, const std::function<std::string()>& make);

  PoolCache& pool_cache_;
  std::map<std::string, Kept> kept_;
  Kept outage_;
};

}  // namespace artel::cli

#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "dashboard/web/http.hpp"

// What the dashboard answers without asking a board: its own files, and refusals.
namespace artel::web {

inline constexpr std::string_view json_type = "application/json";

/// With the headers that keep a browser from running, framing or keeping anything.
Response respond(std::string_view type, std::shared_ptr<const std::string> body, unsigned status = 200);
/// `{"error": problem}`.
Response refuse(unsigned status, std::string_view problem);

/// A request's target, decoded.
struct Target {
  std::string path;
  std::map<std::string, std::string> query;
};
Target parse_target(std::string_view target);

/// Who may ask.
struct Access {
  std::string token;        // Empty to let our own account in, and no other.
  bool is_loopback = true;  // It then answers only to loopback's names...
  std::string name;         // ...and to the one that it was told to listen on.
};

/// None if the request is let in, and is for data.
std::optional<Response> answer_unless_api(const Access& access, const Request& request);

}  // namespace artel::web

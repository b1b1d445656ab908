#include "dashboard/web/site.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "dashboard/web/page_files.hpp"
#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/net/address.hpp"
#include "lib/net/crypto.hpp"

namespace artel::web {
namespace {

constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::uint8_t byte = text[at] == '+' ? ' ' : text[at];
    if (std::uint8_t coded = 0; byte == '%' && from_hex(text.substr(at + 1, 2), {&coded, 1})) {
      byte = coded;
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

/// A page from elsewhere can point a name of its own at loopback, and would then read us as itself.
bool is_our_name(const Access& access, const std::string& header) try {
  const HostPort place = parse_address(lower_case(header), 80);
  return place.is_name() ? place.host == "localhost" || place.host == lower_case(access.name) : is_loopback(place.host);
} catch (const InputError&) {
  return false;
}

bool has_token(const Access& access, const std::string& authorization) {
  constexpr std::string_view scheme = "bearer ";
  if (!lower_case(authorization).starts_with(scheme)) return false;
  return is_same_secret(derive_key({}, authorization.substr(scheme.size())), derive_key({}, access.token));
}

std::string_view type_of(std::string_view file) {
  if (file.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (file.ends_with(".css")) return "text/css; charset=utf-8";
  return file.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

Response with_header(Response response, std::string name, std::string value) {
  response.headers.emplace_back(std::move(name), std::move(value));
  return response;
}

}  // namespace

Response respond(std::string_view type, std::shared_ptr<const std::string> body, unsigned status) {
  return {status,
          {{"Content-Type", std::string(type)},
           {"Content-Security-Policy", content_policy},
           {"X-Content-Type-Options", "nosniff"},
           {"Cross-Origin-Resource-Policy", "same-origin"},
           {"Referrer-Policy", "no-referrer"},
           {"Cache-Control", "no-store"}},
          std::move(body)};
}

Response refuse(unsigned status, std::string_view problem) {
  const nlohmann::json json{{"error", problem}};
  const std::string text = json.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  return respond(json_type, std::make_shared<const std::string>(text), status);
}

Target parse_target(std::string_view target) {
  std::size_t mark = target.find('?');
  Target parsed{percent_decoded(target.substr(0, mark))};
  while (mark != std::string_view::npos) {
    target.remove_prefix(mark + 1);
    mark = target.find('&');
    const std::string_view pair = target.substr(0, mark);
    const std::size_t equals = std::min(pair.find('='), pair.size());
    parsed.query[percent_decoded(pair.substr(0, equals))] =
        percent_decoded(pair.substr(std::min(equals + 1, pair.size())));
  }
  return parsed;
}

std::optional<Response> answer_unless_api(const Access& access, const Request& request) {
  if (access.is_loopback && !is_our_name(access, request.host)) {
    return refuse(403,
                  "this dashboard listens on loopback, so the Host header must be localhost or a loopback address");
  }
  if (request.method != "GET" && request.method != "HEAD") {
    return with_header(refuse(405, "the dashboard is read-only"), "Allow", "GET, HEAD");
  }
  // The page holds no data, and is what asks a person for the token.
  const std::string path = parse_target(request.target).path;
  for (const PageFile& file : page_files()) {
    if (file.path != (path == "/" ? "/index.html" : path)) continue;
    return respond(type_of(file.path), std::make_shared<const std::string>(file.bytes));
  }
  if (access.token.empty()) {
    if (request.is_from_our_account) return std::nullopt;
    return refuse(403, "with no --web-token, this dashboard answers only the account that started it");
  }
  if (has_token(access, request.authorization)) return std::nullopt;
  return with_header(refuse(401, "send the token from the --web-token file, as `Authorization: Bearer TOKEN`"),
                     "WWW-Authenticate", "Bearer");
}

}  // namespace artel::web

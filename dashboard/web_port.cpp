#include "dashboard/web_port.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/net/address.hpp"
#include "lib/net/crypto.hpp"
#include "lib/net/private_file.hpp"

namespace artel::cli {
namespace {

constexpr std::uint16_t web_port_default = 7480;
constexpr std::size_t token_length_min = 16;
constexpr std::size_t token_length_max = 1024;

bool asks_for_web(const Arguments& arguments) {
  if (arguments.has("--web-token") && !arguments.has("--web")) throw InputError("--web-token needs --web");
  return arguments.has("--web");
}

/// Where `--web` says to listen, and that host as a literal.
std::pair<HostPort, std::string> place_to_listen(const Arguments& arguments) try {
  const std::string text = arguments.has("--web") ? arguments.all("--web").back() : web_option().implied;
  const std::string port = text.substr(text.starts_with(':') ? 1 : 0);
  const bool has_host = port.find_first_not_of("0123456789") != std::string::npos;
  const HostPort place = parse_address(has_host ? text : "127.0.0.1:" + port, web_port_default);
  const std::string literal = resolve(place);
  if (is_loopback(literal) || arguments.has("--web-token")) return {place, literal};
  throw InputError(
      fmt::format("other machines could read every task and log at {}; add --web-token FILE", to_address(place)));
} catch (const Error& error) {
  throw InputError(fmt::format("--web: {}", error.what()));
}

std::string web_token(const Arguments& arguments) {
  const std::optional<std::string> file = arguments.text("--web-token");
  if (!file) return {};
  if (!std::filesystem::exists(*file)) create_private_file(*file, to_hex(random_key()) + "\n");
  std::string token = read_start_of(*file, 2 * token_length_max, "read the token in");
  if (token.starts_with("\xef\xbb\xbf")) token.erase(0, 3);
  token.erase(0, token.find_first_not_of(" \t\r\n"));
  token.erase(token.find_last_not_of(" \t\r\n") + 1);
  const bool is_plain = std::ranges::all_of(token, [](char letter) { return letter > ' ' && letter <= '~'; });
  if (is_plain && token.size() >= token_length_min && token.size() <= token_length_max) return token;
  throw InputError(fmt::format("'{}' must hold one word of {} to {} ASCII characters; delete it to have one made",
                               printable(*file), token_length_min, token_length_max));
}

}  // namespace

Option web_option() {
  return {.name = "--web",
          .value = "[HOST:PORT]",
          .help = fmt::format("Serve the dashboard (by default at 127.0.0.1:{})", web_port_default),
          .implied = std::to_string(web_port_default)};
}

Option web_token_option() {
  return {"--web-token", "FILE", "The dashboard's password, made if absent; needed by other machines and accounts"};
}

WebPort open_web_port(const Arguments& arguments) {
  auto [place, literal] = place_to_listen(arguments);
  web::Listening listening;
  try {
    listening = web::listen_for_http(literal, place.port);
  } catch (const std::system_error& error) {
    throw InputError(
        fmt::format("cannot serve the dashboard on {}: {}; name another place with --web, or port 0 for any",
                    printable(to_address(place)), error.what()));
  }
  place.port = listening.port;
  web::Access access{web_token(arguments), is_loopback(literal), place.host};
  if (arguments.has("--web-token")) warn_if_exposed(arguments.required("--web-token"));
  return {std::move(listening.socket), std::move(access), fmt::format("http://{}/", to_address(place))};
}

std::optional<WebPort> open_web_port_if_asked(const Arguments& arguments) {
  return asks_for_web(arguments) ? std::optional(open_web_port(arguments)) : std::nullopt;
}

void check_web_options(const Arguments& arguments) {
  if (asks_for_web(arguments)) place_to_listen(arguments);
}

}  // namespace artel::cli

#include "dashboard/web/single_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "dashboard/web/page_files.hpp"
#include "lib/net/crypto.hpp"

namespace artel::web {
namespace {

std::string_view bytes_of(std::string_view path) {
  return std::ranges::find(page_files(), path, &PageFile::path)->bytes;
}

std::string replaced(std::string_view text, std::string_view old, std::string_view fresh) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(old)) != std::string_view::npos; text.remove_prefix(at + old.size()))
    result.append(text.substr(0, at)).append(fresh);
  return result.append(text);
}

std::string data_url(std::string_view type, std::string_view bytes) {
  constexpr std::string_view plain_signs = " !$'()*+,-./:;=@[]_{|}";
  std::string url = fmt::format("data:{};charset=utf-8,", type);
  for (const char letter : bytes) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = std::isalnum(byte) != 0 || plain_signs.find(letter) != std::string_view::npos;
    url += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return url;
}

/// A module from a `data:` URL can import nothing by a relative path, so each gets a name in an import map.
std::string with_named_imports(const PageFile& module) {
  constexpr std::string_view mark = " from \"";
  const std::filesystem::path folder = std::filesystem::path(module.path).parent_path();
  std::string code;
  std::string_view rest = module.bytes;
  for (std::size_t at = 0; (at = rest.find(" from \".")) != std::string_view::npos;) {
    const std::size_t begin = at + mark.size();
    const std::size_t end = rest.find('"', begin);
    code.append(rest.substr(0, begin))
        .append("artel" + (folder / rest.substr(begin, end - begin)).lexically_normal().string());
    rest.remove_prefix(end);
  }
  return code.append(rest);
}

}  // namespace

std::string page_in_one_file(std::string_view json) {
  const std::string nonce = fmt::format("{:016x}{:016x}", random_number(), random_number());
  nlohmann::json imports;
  for (const PageFile& file : page_files()) {
    if (file.path.ends_with(".js"))
      imports["artel" + std::string(file.path)] = data_url("text/javascript", with_named_imports(file));
  }

  std::string page = replaced(bytes_of("/index.html"), "icon.svg", data_url("image/svg+xml", bytes_of("/icon.svg")));
  page = replaced(
      page, "<title>",
      fmt::format(R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-{0}'; )"
                  R"(style-src 'nonce-{0}'; img-src data:; base-uri 'none'; form-action 'none'; )"
                  R"(require-trusted-types-for 'script'" /><title>)",
                  nonce));
  for (const PageFile& file : page_files()) {
    if (!file.path.ends_with(".css")) continue;
    page = replaced(page, fmt::format(R"(<link rel="stylesheet" href="{}" />)", file.path.substr(1)),
                    fmt::format(R"(<style nonce="{}">{}</style>)", nonce, file.bytes));
  }
  // Last, so that nothing in it is replaced. With no `<`, no text of a user's can end the element.
  return replaced(page, R"(<script type="module" src="main.js"></script>)",
                  fmt::format(R"(<script type="importmap" nonce="{0}">{1}</script>)"
                              R"(<script type="application/json" id="report">{2}</script>)"
                              R"(<script type="module" nonce="{0}">import "artel/main.js";</script>)",
                              nonce, nlohmann::json{{"imports", imports}}.dump(), replaced(json, "<", "\\u003c")));
}

}  // namespace artel::web

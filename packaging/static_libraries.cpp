// What a static link of the program lacks. Debian has no archives of fmt and spdlog, but their headers hold the
// definitions. Compiling those once, here, spares every other file the cost of the header-only mode.
#include <fmt/format-inl.h>
#include <nss.h>
#include <spdlog/common-inl.h>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>

// The definitions rely on the declarations above.
#include <spdlog/details/backtracer-inl.h>
#include <spdlog/details/log_msg-inl.h>
#include <spdlog/details/log_msg_buffer-inl.h>
#include <spdlog/details/os-inl.h>
#include <spdlog/logger-inl.h>
#include <spdlog/pattern_formatter-inl.h>
#include <spdlog/sinks/sink-inl.h>
#include <spdlog/sinks/stdout_sinks-inl.h>

template char fmt::detail::decimal_point_impl<char>(locale_ref);
template fmt::detail::thousands_sep_result<char> fmt::detail::thousands_sep_impl<char>(locale_ref);
template void fmt::detail::vformat_to<char>(buffer<char>&, string_view, format_args, locale_ref);
template fmt::detail::dragonbox::decimal_fp<float> fmt::detail::dragonbox::to_decimal<float>(float) noexcept;
template fmt::detail::dragonbox::decimal_fp<double> fmt::detail::dragonbox::to_decimal<double>(double) noexcept;
template std::locale fmt::detail::locale_ref::get<std::locale>() const;
template class spdlog::sinks::stdout_sink_base<spdlog::details::console_mutex>;
template class spdlog::sinks::stderr_sink<spdlog::details::console_mutex>;

namespace {

/// These two are built into glibc. Any other would be loaded from the machine's own glibc, which need not match ours.
[[gnu::constructor]] void resolve_names_without_plugins() { __nss_configure_lookup("hosts", "files dns"); }

}  // namespace

#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Small files that only their owner may read. All of these throw InputError.
namespace artel {

/// "cannot <action> '<file>': <what the errno value says>".
[[noreturn]] void refuse_file(std::string_view action, const std::filesystem::path& file, int code);

/// The file must not exist. It is on the disk when this returns.
void create_private_file(const std::filesystem::path& file, std::string_view text);
/// In one step, and likewise.
void replace_private_file(const std::filesystem::path& file, std::string_view text);

/// `action` words the error.
std::string read_start_of(const std::filesystem::path& file, std::size_t bytes_max, std::string_view action);

/// Takes all access to a file or folder from the group and others. Logs a warning if its file system will not have
/// that.
void make_private(const std::filesystem::path& path);

/// Logs a warning if the group or others have any access to it.
void warn_if_exposed(const std::filesystem::path& file);

}  // namespace artel

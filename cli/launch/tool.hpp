#pragma once

#include <sys/types.h>

#include "cli/launch/common.hpp"
#include "lib/io/descriptor.hpp"

namespace artel::cli {

/// A file in memory. It has no name, so it may hold a secret.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = "");

  /// Whoever opens it reads from the start. It works in this process and in a child that is being started.
  std::filesystem::path path() const;
  const Descriptor& descriptor() const { return file_; }

 private:
  Descriptor file_;
};

/// A run of another program, such as `ssh`, found on the PATH. Ctrl-C reaches it as it does us.
class Tool {
 public:
  Tool(Words command, const MemoryFile& input);

  pid_t pid() const { return pid_; }
  /// Waits, and gives the exit status as a shell would.
  int finish() const;
  /// Each without the white space at its end.
  std::string output() const;
  std::string errors() const;

 private:
  MemoryFile output_;
  MemoryFile errors_;
  pid_t pid_ = 0;
};

}  // namespace artel::cli

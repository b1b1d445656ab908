#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace artel {

/// Owns a file descriptor. A negative number is none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  int release() { return std::exchange(number_, -1); }
  void close();

 private:
  int number_ = -1;
};

/// The system's text, and which limit to raise if one ran out. EAGAIN is taken to come from starting a process or
/// thread.
std::string describe_errno(int code);

/// Returns what a system call returned, unless that is negative: then throws Error, "cannot <action>: <errno's text>".
int checked(int result, std::string_view action);

}  // namespace artel

#pragma once

#include <stdexcept>

namespace artel {

/// Something that the world did. The text is for the user: where, what, and what to do next.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad usage, or a bad file or message.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The other side cannot be reached, or refuses our credential.
class ConnectionError : public Error {
 public:
  using Error::Error;
};

[[noreturn]] void assertion_failed(const char* condition, const char* file, int line);

}  // namespace artel

/// Guards our own logic, in release builds too. A peer's or a user's bad input is an Error instead.
#define ARTEL_ASSERT(condition) ((condition) ? void() : ::artel::assertion_failed(#condition, __FILE__, __LINE__))

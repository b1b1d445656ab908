#pragma once

#include <memory>
#include <string>

namespace artel {

/// A value that is sent and stored as the very bytes that it came in, so that a signature over them holds for good.
template <class T>
struct Encoded {
  std::string bytes;
  std::shared_ptr<const T> value = std::make_shared<const T>();

  const T& operator*() const { return *value; }
  const T* operator->() const { return value.get(); }
};

}  // namespace artel

#pragma once

#include <memory>
#include <optional>

namespace artel {

/// An optional that takes the room of a pointer while it is empty, for what few of a great many have.
template <class T>
class Rare {
 public:
  Rare() = default;
  Rare(std::nullopt_t /*none*/) {}
  Rare(T value) : value_(std::make_unique<T>(std::move(value))) {}
  Rare(const Rare& other) : value_(other ? std::make_unique<T>(*other) : nullptr) {}
  Rare(Rare&&) noexcept = default;
  Rare& operator=(Rare other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  T& emplace() { return *(value_ = std::make_unique<T>()); }
  bool has_value() const { return value_ != nullptr; }
  explicit operator bool() const { return has_value(); }
  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }
  bool operator==(const Rare& other) const {
    return *this && other ? **this == *other : has_value() == other.has_value();
  }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace artel

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <vector>

namespace artel {

/// A vector for the lists that every subtask has: it holds one element, or as many as fit in a pointer, in itself.
/// With a million subtasks, an allocation for each list is most of the memory. Boost's small_vector is twice as large.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Few {
 public:
  Few() = default;
  Few(std::initializer_list<T> items) { assign(items.begin(), items.end()); }
  Few(const std::vector<T>& items) { assign(items.begin(), items.end()); }
  template <std::forward_iterator Iterator>
  Few(Iterator first, Iterator last) {
    assign(first, last);
  }
  Few(const Few& other) { assign(other.begin(), other.end()); }
  Few(Few&& other) noexcept { swap(other); }
  Few& operator=(Few other) noexcept {
    swap(other);
    return *this;
  }
  ~Few() {
    if (capacity_ > inline_capacity) ::operator delete(storage_.heap);
  }

  T* data() { return capacity_ > inline_capacity ? storage_.heap : reinterpret_cast<T*>(storage_.bytes); }
  const T* data() const { return const_cast<Few*>(this)->data(); }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }
  const T& front() const { return *begin(); }
  const T& back() const { return end()[-1]; }
  bool operator==(const Few& other) const { return std::ranges::equal(*this, other); }

  void resize(std::size_t size) {
    if (size > capacity_) move_to_heap(std::max(size, std::size_t{2} * size_));
    if (size > size_) std::fill(end(), data() + size, T{});
    size_ = static_cast<std::uint32_t>(size);
  }
  void clear() { size_ = 0; }
  void push_back(T item) { insert(end(), item); }
  void insert(const T* position, T item) {
    const std::ptrdiff_t index = position - begin();
    resize(size() + 1);
    std::copy_backward(begin() + index, end() - 1, end());
    begin()[index] = item;
  }
  void erase(T* first, T* last) { resize(static_cast<std::size_t>(std::copy(last, end(), first) - begin())); }
  template <std::forward_iterator Iterator>
  void assign(Iterator first, Iterator last) {
    clear();
    resize(static_cast<std::size_t>(std::distance(first, last)));
    std::copy(first, last, begin());
  }

 private:
  static constexpr std::size_t inline_bytes = std::max(sizeof(T), sizeof(void*));
  static constexpr std::uint32_t inline_capacity = inline_bytes / sizeof(T);

  void move_to_heap(std::size_t capacity) {
    T* const heap = static_cast<T*>(::operator new(capacity * sizeof(T)));
    std::copy(begin(), end(), heap);
    if (capacity_ > inline_capacity) ::operator delete(storage_.heap);
    storage_.heap = heap;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }
  void swap(Few& other) {
    std::swap(storage_, other.storage_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  union Storage {
    T* heap;
    alignas(T) std::byte bytes[inline_bytes];
  } storage_{};
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = inline_capacity;
};

template <class T, class Predicate>
void erase_if(Few<T>& items, Predicate is_unwanted) {
  items.erase(std::remove_if(items.begin(), items.end(), is_unwanted), items.end());
}

}  // namespace artel

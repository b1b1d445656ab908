#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace artel {

template <class Id>
  requires std::is_enum_v<Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

/// The ids from one index up to another, rising.
template <class Id>
struct IdRange {
  struct Iterator {
    std::size_t index;
    Id operator*() const { return static_cast<Id>(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  std::size_t from;
  std::size_t to;
  Iterator begin() const { return {from}; }
  Iterator end() const { return {to}; }
};

/// A vector that only its own kind of id can index.
template <class Id, class Row>
class Table : public std::vector<Row> {
  using Rows = std::vector<Row>;

 public:
  using Rows::Rows;

  decltype(auto) operator[](Id id) { return Rows::operator[](index_of(id)); }
  decltype(auto) operator[](Id id) const { return Rows::operator[](index_of(id)); }
  bool contains(Id id) const { return index_of(id) < this->size(); }
  IdRange<Id> ids(std::size_t from = 0) const { return {from, this->size()}; }

  Id add(Row row) {
    this->push_back(std::move(row));
    return static_cast<Id>(this->size() - 1);
  }
};

}  // namespace artel

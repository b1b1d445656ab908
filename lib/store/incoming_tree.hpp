#pragma once

#include <map>
#include <memory>
#include <optional>

#include "lib/store/incoming_file.hpp"
#include "lib/store/store.hpp"

namespace artel {

/// The files of a tree whose index has arrived. Those that the store has are borrowed, and need not come.
class IncomingTree {
 public:
  IncomingTree(const Store& store, std::shared_ptr<const TreeIndex> index);
  IncomingTree(const IncomingTree&) = delete;
  IncomingTree& operator=(const IncomingTree&) = delete;

  /// The next stretch of the stream that is to be sent, from this offset on. Both ends are the stream's if none is.
  std::pair<std::uint64_t, std::uint64_t> next_wanted(std::uint64_t offset) const;
  std::uint64_t bytes_lacking() const;

  /// The bytes come in order, but for those that are not wanted.
  void write(std::uint64_t offset, std::string_view bytes);
  /// Of what has been written or passed over. Throws Error.
  std::string read_at(std::uint64_t offset, std::size_t count) const { return reader_.read_at(offset, count); }

  /// False if a file did not match its digest.
  bool keep();
  /// If it is cut short, what has come stays for a later transfer. It can still be read.
  void close(bool is_cut_short);

 private:
  IncomingFile& file_for(std::size_t number);
  void finish(std::size_t number);
  void want(std::uint64_t from, std::uint64_t until);
  std::filesystem::path locate(std::size_t number) const;

  Store store_;
  std::shared_ptr<const TreeIndex> index_;
  PartialTree tree_;
  std::vector<bool> is_lacking_;
  std::map<std::size_t, IncomingFile> begun_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> wanted_;
  TreeReader reader_;
  bool is_damaged_ = false;
  bool has_received_ = false;
  bool is_kept_ = false;
};

}  // namespace artel

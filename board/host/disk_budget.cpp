#include "board/host/disk_budget.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace artel {

DiskBudget::DiskBudget(const Store& store, const std::filesystem::path& board_folder)
    : store_(store), record_(board_folder / "disk-left") {
  std::ifstream(record_) >> budget_ >> left_;
  std::error_code absent;
  std::filesystem::remove(record_, absent);  // After a crash, it would not count what has arrived since.
}

DiskMeasured DiskBudget::measure(const MeasureDisk& request, std::uint64_t arrived,
                                 const std::function<void(const FileVisitor&)>& for_each_file) {
  const bool has_room = std::exchange(budget_, request.budget) == request.budget && arrived < left_;
  left_ = has_room ? left_ - arrived : 0;
  if (has_room) return {};

  // A file goes with the last of its tasks. One place further stands for those that stay.
  const std::size_t staying = request.expendable.size();
  std::unordered_map<TaskId, std::size_t> places;
  for (const TaskId task : request.expendable) places.emplace(task, places.size());
  std::unordered_map<Digest, std::size_t> last_holders;
  for_each_file([&](TaskId task, const Digest& digest) {
    const auto place = places.find(task);
    last_holders[digest] = std::max(last_holders[digest], place == places.end() ? staying : place->second);
  });
  std::unordered_map<Digest, std::pair<std::size_t, std::uint64_t>> parts;
  for (const Digest& digest : store_.list()) {
    const auto holder = last_holders.find(digest);
    for (const Blob& part : store_.parts_of(digest))
      parts[part.digest] =
          std::max(parts[part.digest], {holder == last_holders.end() ? staying : holder->second, part.size});
  }
  std::vector<std::uint64_t> freed(staying + 1);
  for (const auto& [digest, part] : parts) freed[part.first] += part.second;

  std::uint64_t used = std::reduce(freed.begin(), freed.end());
  DiskMeasured measured;
  for (std::size_t place = 0; place < staying && used > request.budget; ++place) {
    measured.surplus.push_back(request.expendable[place]);
    used -= freed[place];
  }
  measured.is_enough = used <= request.budget;
  // What is to go is not gone yet, so the next call looks again.
  if (measured.is_enough && measured.surplus.empty()) left_ = request.budget - used;
  return measured;
}

void DiskBudget::save(std::uint64_t arrived) const {
  if (arrived < left_) std::ofstream(record_) << budget_ << ' ' << left_ - arrived << '\n';
}

}  // namespace artel

#include "lib/client/results.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <map>
#include <unordered_map>

#include "lib/base/paths.hpp"
#include "lib/base/text.hpp"
#include "lib/client/file_transfer.hpp"
#include "lib/client/named_files.hpp"
#include "lib/client/placing.hpp"
#include "lib/client/temporary_folder.hpp"
#include "lib/store/digest.hpp"
#include "lib/store/directory.hpp"
#include "lib/store/files.hpp"
#include "lib/task/load/own_files.hpp"
#include "lib/task/names.hpp"

namespace artel {
namespace {

namespace fs = std::filesystem;

void require_downloaded(const Connection& connection, const FileTransfer& result) {
  if (fs::exists(result.file)) return;
  if (const std::vector<Address> absent = connection.absent_boards(); !absent.empty()) {
    throw ConnectionError(fmt::format("the boards that answer lack {}; try again when {} is back",
                                      printable(result.name), printable(fmt::to_string(fmt::join(absent, " or ")))));
  }
  throw Refusal(fmt::format("the board's copy of {} is missing or damaged; run the task again to remake it",
                            printable(result.name)));
}

/// Two clients take turns at one record. A file system with no such locks leaves them to their luck.
Descriptor lock_folder(const fs::path& folder) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  while (flock(lock.get(), LOCK_EX) < 0 && errno == EINTR) throw_if_interrupted();
  return lock;
}

/// Puts downloaded results into their places, and keeps the folder's record true at every step.
class Deliverer {
 public:
  Deliverer(const Follower& follower, const fs::path& folder, TemporaryFolder& scratch)
      : follower_(follower),
        task_(follower.view().task()),
        scratch_(scratch),
        lock_(lock_folder(folder)),
        record_(folder) {
    for (const FileId id : task_.files.ids()) {
      const std::optional<SubtaskId>& maker = task_.files[id].maker;
      if (maker && !task_.subtasks[*maker].is_retired) outputs_.emplace(task_.files[id].path, id);
    }
  }

  /// With all the task's results, any others that it left in the folder earlier are outdated.
  Delivery deliver(const Connection& connection, const std::vector<FileTransfer>& transfer, bool are_all_results) {
    std::set<std::string> earlier = are_all_results ? record_.left_by(task_) : std::set<std::string>();
    const timespec now = modification_time(scratch_.path());
    std::vector<Ready> ready;
    for (const FileTransfer& result : transfer) {
      despite_problems([&] {
        refuse_own_path(result.name);
        require_downloaded(connection, result);
        ready.push_back(prepare(result, now));
      });
    }
    if (!ready.empty()) record_.save(scratch_.new_path());

    Delivery delivery;
    Placer placer(record_);
    std::vector<const Ready*> unblocked;
    for (const Ready& result : ready) {
      despite_problems([&] {
        placer.refuse_obstacles(result.file, result.path);
        unblocked.push_back(&result);
      });
    }
    for (const Ready* result : unblocked) {
      despite_problems([&] {
        // The user may yet choose another folder, and should then find their files in this one where they were.
        if (unblocked.size() < ready.size() && placer.would_set_aside(result->file, result->path)) return;
        placer.place(result->file, result->path);
        note_placed(*result, earlier);
        delivery.results.push_back(result->path);
      });
    }
    delivery.kept = std::move(placer.kept);
    delivery.set_aside = std::move(placer.set_aside);
    despite_problems([&] {
      for (const std::string& path : earlier) review(path, delivery);
      if (!ready.empty() || !earlier.empty()) record_.save(scratch_.new_path());
    });
    delivery.problem = first_problem_;
    return delivery;
  }

 private:
  struct Ready {
    std::string path;
    fs::path file;
    std::vector<std::pair<std::string, DeliveredFile>> leaves;
  };

  void despite_problems(const std::function<void()>& step) try { step(); } catch (const std::runtime_error&) {
    if (!first_problem_) first_problem_ = std::current_exception();
  }

  /// All results get one time, since tools take an index that is older than its data for stale.
  Ready prepare(const FileTransfer& result, timespec now) {
    Ready ready{result.name, result.file};
    const bool is_directory = result.name.ends_with('/');
    if (is_directory) unpack_download(result.file, ready.file = scratch_.new_path());
    set_modification_times(ready.file, now);

    const auto output = outputs_.find(result.name);
    const Digest command =
        output == outputs_.end() ? Digest{} : digest_of(task_.rule_of(*task_.files[output->second].maker).run);
    const std::string top(without_slash(result.name));
    for (std::string& leaf : leaves_of(ready.file, top)) {
      DeliveredFile file = is_directory ? describe_delivered(ready.file.native() + leaf.substr(top.size()))
                                        : DeliveredFile{result.blob.digest, result.blob.size};
      file.task = follower_.task();
      file.command = command;
      record_.files.emplace(leaf, file);
      // A shipped file that is also a result may be replacing its own original, and then stays the user's.
      if (output != outputs_.end() || !record_.is_untouched(leaf)) ready.leaves.emplace_back(std::move(leaf), file);
    }
    return ready;
  }

  void note_placed(const Ready& result, std::set<std::string>& earlier) {
    const auto forget_in = [&](auto& paths) {
      const std::string top(without_slash(result.path));
      paths.erase(top);
      const auto inside = entries_under(paths, top);
      paths.erase(inside.begin(), inside.end());
    };
    forget_in(earlier);
    forget_in(record_.files);
    record_.files.insert(result.leaves.begin(), result.leaves.end());
  }

  /// For a file of an earlier version of the task, which this one has not replaced.
  void review(const std::string& path, Delivery& delivery) {
    if (!record_.is_untouched(path)) {
      record_.files.erase(path);
      return;
    }
    DeliveredFile& file = record_.files.find(path)->second;
    file.task = follower_.task();
    const auto output = outputs_.find(path);
    const Blob* made = output == outputs_.end() ? nullptr : follower_.view().lineage().content(output->second);
    if (made == nullptr || made->digest != file.digest) delivery.outdated.push_back(path);
  }

  const Follower& follower_;
  const Task& task_;
  TemporaryFolder& scratch_;
  Descriptor lock_;
  DeliveryRecord record_;
  std::unordered_map<std::string_view, FileId> outputs_;
  std::exception_ptr first_problem_;
};

}  // namespace

Delivery get_results(Connection& connection, const Follower& follower, const fs::path& folder) {
  const std::vector<ResultFile>& manifest = follower.ending().value().manifest;
  if (std::error_code absent; std::ranges::all_of(manifest, &ResultFile::is_only_kept) &&
                              !fs::exists(folder / DeliveryRecord::file_name, absent))
    return {};
  prepare_results_folder(folder);
  TemporaryFolder scratch(folder);
  std::vector<FileTransfer> transfer;
  for (const ResultFile& result : manifest) {
    if (!is_safe_path(result.path)) throw Refusal("the board lists a result that lies outside the task's folder");
    if (!result.is_only_kept) transfer.push_back({result.blob, scratch.new_path(), result.path});
  }
  download(connection, transfer, folder);
  return Deliverer(follower, folder, scratch).deliver(connection, transfer, !follower.view().task().has_targets);
}

Delivery get_files(Connection& connection, const Follower& follower, const std::vector<std::string>& patterns,
                   const std::vector<fs::path>& stores, const fs::path& folder) {
  std::map<std::string, Blob> named;
  std::vector<std::vector<ResultFile>> by_pattern;
  for (const std::string& pattern : patterns) {
    for (const ResultFile& file : by_pattern.emplace_back(files_named(follower.view(), pattern)))
      named.emplace(file.path, file.blob);
  }
  prepare_results_folder(folder);
  TemporaryFolder scratch(folder);
  std::vector<FileTransfer> transfer;
  for (const auto& [path, blob] : named) {
    if (!is_safe_path(path)) throw Refusal("the task names a file that lies outside its folder");
    const bool is_in_directory =
        !transfer.empty() && transfer.back().name.ends_with('/') && path.starts_with(transfer.back().name);
    if (!is_in_directory) transfer.push_back({blob, scratch.new_path(), path});
  }
  collect(connection, transfer, stores, folder);

  std::set<std::string> gone;
  std::erase_if(transfer,
                [&gone](const FileTransfer& item) { return !fs::exists(item.file) && gone.insert(item.name).second; });
  Delivery delivery = Deliverer(follower, folder, scratch).deliver(connection, transfer, false);
  delivery.gone.assign(gone.begin(), gone.end());
  for (const std::vector<ResultFile>& files : by_pattern) {
    if (delivery.problem ||
        !std::ranges::all_of(files, [&gone](const ResultFile& file) { return gone.contains(file.path); }))
      continue;
    delivery.problem = std::make_exception_ptr(
        Refusal(fmt::format("no agent in the pool has {} any longer; to keep it, list it under `keep` or `results`",
                            printable(files.front().path))));
  }
  return delivery;
}

void prepare_results_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    throw InputError(fmt::format("cannot put results into {}: {}; choose another folder with -o",
                                 printable(folder.native()), error.message()));
  }
}

void refuse_own_path(const std::string& path) {
  if (std::ranges::none_of(fs::path(path), [](const fs::path& name) { return is_artels_own(name.native()); })) return;
  throw InputError(
      fmt::format("the result {} has a name that Artel keeps its own files under; rename it", printable(path)));
}

}  // namespace artel

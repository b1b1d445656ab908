#include "lib/client/batch_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "lib/base/text.hpp"
#include "lib/client/follower.hpp"
#include "lib/client/submit.hpp"
#include "lib/journal/batch_log.hpp"
#include "lib/net/seal.hpp"
#include "lib/store/batch_seal.hpp"
#include "lib/task/names.hpp"
#include "lib/wire/codec.hpp"

namespace artel {
namespace {

/// A board may delete a file between its upload and its batch, as the last other task that had it ends.
constexpr int uploads_max = 3;

template <class Item>
void append(std::vector<Item>& items, std::vector<Item>& more) {
  std::ranges::move(more, std::back_inserter(items));
}

}  // namespace

void require_fit_for_an_open_task(const Task& addition) {
  if (addition.grows()) {
    throw InputError(
        "an open task takes no `until`, and no loop over a directory that is yet to be made; add each part once it is "
        "known");
  }
  if (addition.budget || std::ranges::any_of(addition.rules, [](const Rule& rule) { return rule.needs.volunteers; }))
    throw InputError("an open task takes no `budget` and no `verify`; submit that work as a task of its own");
}

BatchWriter::BatchWriter(Connection& connection, const Summary& summary)
    : connection_(connection), summary_(summary), graph_(fetch_graph(connection, summary)->task()) {
  for (;;) {
    const Batches answer = ask(Add{summary_.task, staged_.number});
    for (const Entry& entry : answer.news.entries) {
      const auto* added = std::get_if<Added>(&entry.fact);
      if (added == nullptr) throw Refusal("the board's journal of the task is damaged; open another");
      graph_.add(*added->batch);
      staged_ = {.number = staged_.number + 1, .previous = hash_of(added->batch)};
    }
    if (staged_.number >= answer.count || answer.news.entries.empty()) return;
  }
}

std::vector<std::string> BatchWriter::made_paths() const {
  std::vector<std::string> paths;
  for (const auto& [path, file] : graph_.made()) paths.push_back(graph_.graph().task().files[file].path);
  return paths;
}

BatchWriter::Sources BatchWriter::sources_of(const LoadedTask& addition) const {
  Sources sources{addition.folder};
  for (const File& file : addition.task.files) {
    if (!file.maker && !graph_.made().contains(without_slash(file.path))) sources.by_path[file.path] = file.path;
  }
  return sources;
}

void BatchWriter::fill_in_contents(Task& addition, const Sources& sources) {
  Task shipping;
  std::vector<File*> files;
  for (File& file : addition.files) {
    const auto source = sources.by_path.find(file.path);
    if (file.maker || source == sources.by_path.end()) continue;
    shipping.files.add({std::string(without_slash(source->second)) + (file.is_directory() ? "/" : "")});
    files.push_back(&file);
  }
  shipments_.emplace_back(shipping, sources.folder, connection_.on_bytes);
  for (auto shipped = shipping.files.begin(); File * file : files) file->shipped = (shipped++)->shipped;
}

void BatchWriter::stage(Task addition, const Sources& sources, std::optional<RuleId> rule) {
  require_fit_for_an_open_task(addition);
  const std::size_t shipments = shipments_.size();
  try {
    if (!sources.by_path.empty()) fill_in_contents(addition, sources);
    if (!addition.forced && std::ranges::any_of(addition.rules, &Rule::cache))
      addition.precedents = find_cached_runs(connection_, addition);
    add(graph_.batch_for(std::move(addition), rule));
  } catch (...) {
    if (shipments_.size() > shipments) shipments_.pop_back();
    throw;
  }
}

void BatchWriter::stage_result(FileId file) { add({.results = {file}}); }

void BatchWriter::add(Batch part) {
  graph_.add(part);
  append(staged_.rules, part.rules);
  append(staged_.files, part.files);
  append(staged_.subtasks, part.subtasks);
  append(staged_.results, part.results);
  append(staged_.precedents, part.precedents);
}

bool BatchWriter::send() {
  staged_.commands = static_cast<std::uint32_t>(graph_.graph().commands());
  std::unordered_set<Digest> unsent;
  for (const File& file : staged_.files) {
    if (file.shipped) unsent.insert(file.shipped->digest);
  }
  const std::uint32_t number = staged_.number;
  staged_.owner = next_owner_;
  Added added{encoded(std::move(staged_))};
  staged_ = {.number = number + 1, .previous = hash_of(added.batch)};
  if (added.batch.bytes.size() > batch_bytes_max) {
    throw InputError(fmt::format("what is added takes {}, and the limit is {} at a time; add it in parts",
                                 format_size(added.batch.bytes.size()), format_size(batch_bytes_max)));
  }

  std::vector<FileTransfer> transfers;
  for (const Shipment& shipment : shipments_) {
    for (FileTransfer& transfer : shipment.transfers()) {
      if (unsent.erase(transfer.blob.digest) > 0) transfers.push_back(std::move(transfer));
    }
  }
  auto shipments = std::exchange(shipments_, {});

  added.seal = seal_task(connection_.messenger().pool(), summary_.task, sealed_digest(added.batch));
  const Add request{summary_.task, number, std::move(added)};
  for (int uploads = 0; uploads < uploads_max; ++uploads) {
    if (!transfers.empty()) upload(connection_, transfers);
    for (Shipment& shipment : shipments) shipment.require_unchanged();
    const Batches answer = ask(request);
    if (answer.accepted) connection_.tell_the_others<Batches>(request);
    if (!answer.lacks_files) return answer.accepted;
  }
  throw Refusal("the task's board does not keep the files that were sent to it; its disk may be full");
}

/// All clients go to the task's home while it answers, so that one board puts their batches in order.
Batches BatchWriter::ask(const Add& request) {
  // A board that was down, or has been restored, gets what it lacks from the others and from the members.
  for (const TimePoint give_up = Loop::now() + Connection::later_patience;; connection_.pause()) {
    connection_.turn_to(summary_.home);
    Batches answer = connection_.ask<Batches>(request);
    next_owner_ = answer.next_owner;
    if (answer.accepted || answer.count >= request.known) return answer;
    if (Loop::now() > give_up) throw Refusal("the boards that answer lack some of what was added to the task");
  }
}

}  // namespace artel

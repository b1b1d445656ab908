#include "cli/bridge/answers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/json_values.hpp"
#include "cli/output.hpp"
#include "lib/client/file_transfer.hpp"
#include "lib/net/crypto.hpp"

namespace artel::cli {
namespace {

namespace fs = std::filesystem;

std::string refusal_line(RequestId request, const std::string& reason) {
  return dump({{"id", request}, {"state", "refused"}, {"reason", reason}}) + '\n';
}

Json outputs_of(const View& view, SubtaskId subtask) {
  Json outputs = Json::array();
  const SignedReceipt made = view.lineage().standing(subtask);
  for (const FileId file : view.graph()[subtask].outputs) {
    const Blob* content = view.lineage().content(file);
    if (content == nullptr) continue;
    Json& output = outputs.emplace_back(Json{{"path", view.task().files[file].path}, {"size", content->size}});
    if (content->executable) output["executable"] = true;
    if (!made->reported) continue;
    const auto reported = std::ranges::find(*made->reported, content->digest, &InlineFile::digest);
    if (reported != made->reported->end() && !view.task().files[file].is_directory())
      output["hex"] = to_hex({reinterpret_cast<const std::uint8_t*>(reported->bytes.data()), reported->bytes.size()});
  }
  return outputs;
}

/// Gives the line that answers it.
std::string place_download(RequestId request, const FileTransfer& download, const fs::path& place) try {
  if (!fs::exists(download.file)) return refusal_line(request, "the board has lost " + download.name);
  download.name.ends_with('/') ? unpack_download(download.file, place) : fs::rename(download.file, place);
  return dump({{"id", request}, {"state", "done"}}) + '\n';
} catch (const std::runtime_error& error) {
  return refusal_line(request, error.what());
}

}  // namespace

void Answers::await_file(RequestId request, FileId file, fs::path place) {
  fetches_.push_back({request, file, std::move(place)});
}

void Answers::refuse(RequestId request, const std::string& reason) { print(refusal_line(request, reason)); }

void Answers::advance(std::vector<SubtaskId> changed) {
  std::ranges::sort(changed);  // So that a subtask is answered after its parents.
  std::string lines;
  for (const SubtaskId subtask : changed) {
    const auto awaited = subtasks_.find(subtask);
    const Lineage& lineage = view_.lineage();
    if (awaited == subtasks_.end() ||
        !(lineage.standing(subtask) || lineage.is_doomed(subtask) || lineage.is_skipped(subtask)))
      continue;
    lines += ending_of(subtask, awaited->second) + '\n';
    subtasks_.erase(awaited);
  }
  if (!lines.empty()) print(lines);
  fetch_what_is_parked();
}

std::string Answers::ending_of(SubtaskId subtask, RequestId request) {
  const Lineage& lineage = view_.lineage();
  if (lineage.standing(subtask).is_success())
    return dump({{"id", request},
                 {"state", "done"},
                 {"seconds", to_seconds(lineage.standing(subtask)->duration)},
                 {"outputs", outputs_of(view_, subtask)}});
  if (lineage.is_skipped(subtask))
    return dump({{"id", request}, {"state", "refused"}, {"reason", "it names a file that was not made"}});
  const SubtaskId cause = cause_of_doom(subtask);
  const SignedReceipt failed = lineage.standing(cause);
  return dump({{"id", request},
               {"state", "failed"},
               {"subtask", name_of(view_.task(), cause)},
               {"agent", view_.roster()[failed.author].agent},
               {"reason", failed->failure->reason},
               {"exit_code", or_null(failed->failure->exit_code)},
               {"stderr", failed->failure->stderr_tail}});
}

SubtaskId Answers::cause_of_doom(SubtaskId subtask) {
  const Lineage& lineage = view_.lineage();
  SubtaskId cause = subtask;
  while (lineage.is_doomed(cause)) {
    if (const auto known = causes_.find(cause); known != causes_.end() && lineage.has_failed(known->second)) {
      cause = known->second;
      break;
    }
    view_.graph().for_each_parent(SubtaskId(cause), [&](SubtaskId parent) {
      if (lineage.is_doomed(parent) || lineage.has_failed(parent)) cause = parent;
    });
  }
  return causes_[subtask] = cause;
}

void Answers::fetch_what_is_parked() {
  std::vector<Fetch> due;
  std::erase_if(fetches_, [&](const Fetch& fetch) {
    if (!view_.task().files.contains(fetch.file)) return false;
    const Lineage& lineage = view_.lineage();
    const File& file = view_.task().files[fetch.file];
    if (const Blob* content = lineage.content(fetch.file)) {
      if (view_.holdings().is_parked(content->digest)) due.push_back(fetch);
      return view_.holdings().is_parked(content->digest);
    }
    if (!lineage.is_absent(fetch.file) && !lineage.has_failed(*file.maker) && !lineage.is_doomed(*file.maker))
      return false;
    refuse(fetch.request, fmt::format("{} has not made {}", name_of(view_.task(), *file.maker), file.path));
    return true;
  });
  if (!due.empty()) download(std::move(due));
}

void Answers::download(std::vector<Fetch> fetches) {
  std::vector<FileTransfer> transfers;
  for (const Fetch& fetch : fetches) {
    transfers.push_back({*view_.lineage().content(fetch.file),
                         fetch.place.parent_path() / fmt::format(".artel-part-{:016x}", random_number()),
                         view_.task().files[fetch.file].path});
  }
  ++downloads_going_;
  auto job = [this, fetches = std::move(fetches), transfers = std::move(transfers)] {
    std::string lines;
    try {
      artel::download(downloads_.connection(), transfers);
      for (auto transfer = transfers.begin(); const Fetch& fetch : fetches)
        lines += place_download(fetch.request, *transfer++, fetch.place);
    } catch (const std::runtime_error& error) {
      for (const Fetch& fetch : fetches) lines += refusal_line(fetch.request, error.what());
    } catch (const SideLine::Stopped&) {
      downloads_.stop();  // For the next job.
    }
    return lines;
  };
  worker_.compute(std::move(job), [this](const std::string& lines) {
    --downloads_going_;
    print(lines);
  });
}

std::vector<RuleNeeds> Answers::needs() const {
  std::set<RuleId> seen;
  std::vector<RuleNeeds> all;
  for (const auto& [subtask, request] : subtasks_) {
    if (index_of(subtask) < view_.graph().size() && seen.insert(view_.graph()[subtask].rule).second)
      all.emplace_back(view_.graph()[subtask].rule, view_.needs(subtask));
  }
  return all;
}

}  // namespace artel::cli

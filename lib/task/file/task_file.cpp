#include "lib/task/file/task_file.hpp"

#include <cerrno>
#include <fstream>

#include "lib/base/error.hpp"
#include "lib/base/text.hpp"
#include "lib/task/file/draft.hpp"
#include "lib/task/file/limits.hpp"

namespace artel {
namespace task_file {
namespace {

/// In pieces, since a pipe has no size to ask for.
std::string read_source(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string source;
  std::string piece(mebibyte / 16, '\0');
  while (file) {
    file.read(piece.data(), static_cast<std::streamsize>(piece.size()));
    source.append(piece, 0, static_cast<std::size_t>(file.gcount()));
    if (source.size() > file_bytes_max) refuse("the file is over {} MiB; use foreach", file_bytes_max / mebibyte);
  }
  if (!file.eof()) refuse("{}; give the path of a task file", std::generic_category().message(errno));
  if (path.extension() == ".json") return join_surrogates(std::move(source));
  return source;
}

LoadedTask load(const std::filesystem::path& path, const std::vector<Variable>& overrides) {
  const Spec spec = read_spec(Document(read_source(path)).root(), path.stem(), overrides);
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  Disk disk(folder);
  Draft draft = declare(spec, disk);
  connect(spec, disk, draft);
  return {put_in_order(spec, std::move(draft.task)), folder};
}

}  // namespace
}  // namespace task_file

LoadedTask load_task_file(const std::filesystem::path& path, const std::vector<Variable>& overrides) {
  try {
    return task_file::load(path, overrides);
  } catch (const task_file::Mistake& mistake) {
    const std::string line = mistake.line == 0 ? "" : fmt::format(":{}", mistake.line);
    const std::string subtask = mistake.subtask.empty() ? "" : fmt::format("in {}, ", mistake.subtask);
    throw InputError(printable(fmt::format("{}{}: {}{}", path.string(), line, subtask, mistake.what())));
  }
}

}  // namespace artel

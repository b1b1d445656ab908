#include <expat.h>

#include <exception>
#include <memory>

#include "lib/task/file/limits.hpp"
#include "lib/task/file/mistake.hpp"
#include "lib/task/file/words.hpp"
#include "lib/task/import/record.hpp"

namespace artel::task_file {
namespace {

/// Expat fetches nothing, and bounds what entities expand to.
class DaxReader {
 public:
  Record read(std::string_view xml) && {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* name, const char** attributes) { guard(self, &DaxReader::open, name, attributes); },
        [](void* self, const char* /*name*/) { guard(self, &DaxReader::close); });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      guard(self, &DaxReader::add_text, std::string_view(text, static_cast<std::size_t>(size)));
    });
    const XML_Status status = XML_Parse(parser_.get(), xml.data(), static_cast<int>(xml.size()), XML_TRUE);
    if (failure_) std::rethrow_exception(failure_);
    if (status != XML_STATUS_OK) {
      refuse_at(line(), "bad XML: {}; correct it", XML_ErrorString(XML_GetErrorCode(parser_.get())));
    }
    return std::move(record_);
  }

 private:
  /// An exception must not pass through C.
  static void guard(void* self, auto handler, auto... arguments) {
    auto& reader = *static_cast<DaxReader*>(self);
    if (reader.failure_) return;
    try {
      (reader.*handler)(arguments...);
    } catch (...) {
      reader.failure_ = std::current_exception();
      XML_StopParser(reader.parser_.get(), XML_FALSE);
    }
  }

  std::size_t line() const { return XML_GetCurrentLineNumber(parser_.get()); }

  std::optional<std::string> find(std::string_view key) const {
    for (const char** pair = attributes_; *pair != nullptr; pair += 2) {
      if (key == pair[0]) return pair[1];
    }
    return std::nullopt;
  }

  std::string required(std::string_view key) const {
    const auto value = find(key);
    if (!value) refuse_at(line(), "<{}> lacks {}; add it", open_.back(), quote(key));
    return *value;
  }

  void open(std::string_view name, const char** attributes) {
    if (open_.size() > nesting_max) refuse_at(line(), "elements nest over {} deep; flatten them", nesting_max);
    name.remove_prefix(name.find(':') + 1);
    open_.emplace_back(name);
    attributes_ = attributes;
    if (open_.size() == 1) {
      if (name != "adag")
        refuse_at(line(), "this XML starts with {}; give a DAX, which starts with 'adag'", quote(name));
      record_.name = find("name").value_or("");
      record_.format = "DAX " + find("version").value_or("2.1");
    } else if (open_.size() == 2) {
      open_part(name);
    } else if (open_.size() == 3 && open_[1] == "job") {
      if (name == "uses") add_use(record_.jobs.back());
      // This is where version 3 has it.
      if (name == "profile" && find("key") == "runtime") runtime_.emplace();
    } else if (open_.size() == 3 && open_[1] == "child" && name == "parent") {
      record_.links.push_back({required("ref"), child_, line()});
    }
  }

  void open_part(std::string_view name) {
    if (name == "dag" || name == "dax")
      refuse_at(line(), "<{}> runs another workflow; put its jobs here instead", name);
    if (name == "child") child_ = required("ref");
    if (name != "job") return;
    record_.jobs.push_back({.id = required("id"), .line = line()});
    if (const auto runtime = find("runtime")) record_.jobs.back().runtime = read_runtime(*runtime, line());
  }

  void add_use(Record::Job& job) const {
    const Record::Use use{required(find("name") ? "name" : "file"), read_file_size(find("size").value_or("0"), line())};
    const std::string link = required("link");
    if (link != "input" && link != "output" && link != "inout" && link != "none" && link != "checkpoint") {
      refuse_at(line(), "a file's link cannot be {}; write input or output", quote(link));
    }
    if (link == "input" || link == "inout") job.reads.push_back(use);
    if (link == "output" || link == "inout") job.writes.push_back(use);
  }

  void add_text(std::string_view text) {
    if (runtime_) runtime_->append(text);
  }

  void close() {
    if (runtime_) record_.jobs.back().runtime = read_runtime(trimmed(*runtime_), line());
    runtime_.reset();
    open_.pop_back();
  }

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr), XML_ParserFree};
  std::exception_ptr failure_;
  std::vector<std::string> open_;
  const char** attributes_ = nullptr;
  std::string child_;
  std::optional<std::string> runtime_;  // The text so far, inside an element that gives one.
  Record record_;
};

}  // namespace

Record read_dax(std::string_view xml) { return DaxReader().read(xml); }

}  // namespace artel::task_file

#include "board/host/storage.hpp"

#include "lib/store/digest.hpp"
#include "tests/unit/lib/net/scratch.hpp"

namespace artel::test {
namespace {

constexpr TaskId task{0xfedcba9876543210};

/// A Storage, with calls that wait for its answers.
class Shelf {
 public:
  explicit Shelf(const fs::path& folder)
      : lock_(folder), storage_(loop_, folder, [this](BoardEvent event) { answer_ = std::move(event); }) {
    storage_.open();
    Opened opened = next<Opened>();
    records = std::move(opened.records);
    forgotten = std::move(opened.forgotten);
  }

  void save(std::uint32_t first, std::size_t entries = 1) {
    storage_.save({task, Span{SeatId{1}, first, std::vector<Entry>(entries)}});
  }

  void replace_spans_by(std::uint32_t first) { storage_.replace({task, {Span{SeatId{1}, first}}}); }

  Committed commit(std::optional<Ending> ending, std::vector<Digest> files = {}) {
    storage_.commit({{{.task = task, .name = "it's; --"}, TimePoint(42s), std::move(ending)}, std::move(files)});
    return next<Committed>();
  }

  void post(TaskId id, const Blob& graph, std::vector<Blob> shipped) {
    storage_.commit({{.posting = {.task = id, .graph = graph}, .shipped = std::move(shipped)}});
    next<Committed>();
  }

  void sweep(const Sweep& sweep) {
    storage_.sweep(sweep);
    load();  // Answered in order.
  }

  TaskLoaded load() {
    storage_.load({task});
    return next<TaskLoaded>();
  }

  std::vector<std::uint32_t> span_starts() {
    std::vector<std::uint32_t> starts;
    for (const Span& span : load().spans) starts.push_back(span.first);
    return starts;
  }

  std::vector<TaskRecord> records;
  std::vector<TaskId> forgotten;

 private:
  template <class Event>
  Event next() {
    await(loop_, [this] { return answer_.has_value(); });
    return std::get<Event>(*std::exchange(answer_, std::nullopt));
  }

  Loop loop_;
  StoreLock lock_;
  std::optional<BoardEvent> answer_;
  Storage storage_;
};

}  // namespace

TEST_CASE_FIXTURE(Scratch, "the latest record, its manifest and the spans in order outlast a restart") {
  const Blob result{digest_of("result"), 6};
  {
    Shelf shelf(path());
    CHECK(shelf.records.empty());
    CHECK(shelf.commit(std::nullopt).problem.empty());
    shelf.save(5);
    shelf.save(0);
    CHECK(shelf.commit(Ending{.state = TaskStatus::done, .manifest = {{"out", result}}}).problem.empty());
    shelf.save(9);
  }
  Shelf shelf(path());
  REQUIRE(shelf.records.size() == 1);
  const TaskRecord& record = shelf.records[0];
  CHECK(record.posting.name == "it's; --");
  CHECK(record.posted == TimePoint(42s));
  CHECK(record.ending.value().state == TaskStatus::done);
  CHECK(record.ending.value().manifest.empty());
  CHECK(shelf.load().manifest.at(0).blob == result);
  CHECK(shelf.span_starts() == std::vector<std::uint32_t>{5, 0, 9});
}

TEST_CASE_FIXTURE(Scratch, "a snapshot replaces the spans that were saved before it, written or not, and no others") {
  {
    Shelf shelf(path());
    shelf.save(1);
    shelf.commit(std::nullopt);
    shelf.save(2);
    shelf.replace_spans_by(3);
    shelf.save(4);
  }
  CHECK(Shelf(path()).span_starts() == std::vector<std::uint32_t>{3, 4});
}

TEST_CASE_FIXTURE(Scratch, "an award, a settlement and a reputation outlast a restart") {
  const Reputation eve{"eve", 7, 0.987, true};
  const std::vector<Earning> earnings{{"ann", 1s, 5}};
  {
    Database database(path());
    database.add(SaveReputations{{eve}});
    database.commit({.posting = {.task = task}, .sale = {.award = market::Award{{.cluster = "east"}}}}, {});
    database.forget({}, {{TaskId{7}, earnings}});
  }
  Database database(path());
  CHECK(database.open().records.at(0).sale.award.value().bid.cluster == "east");
  CHECK(database.open().settlements.at(0).earnings == earnings);
  CHECK(database.open().reputations == std::vector{eve});
}

TEST_CASE_FIXTURE(Scratch, "a record is written only once its files are in the store") {
  const Digest input = digest_of("input");
  CHECK(Shelf(path()).commit(std::nullopt, {input}).lacking == std::vector{input});
  CHECK(Shelf(path()).records.empty());
  Store(path()).put("input");
  CHECK(Shelf(path()).commit(std::nullopt, {input}).lacking.empty());
  CHECK(Shelf(path()).records.size() == 1);
}

TEST_CASE_FIXTURE(Scratch, "a sweep deletes a forgotten task, and the files that nobody else can want") {
  {
    Shelf shelf(path());
    const Store store(path());
    const auto put = [&store](std::string_view bytes, Duration age) {
      const Blob blob = store.put(bytes);
      fs::last_write_time(store.path_of(blob.digest), fs::file_time_type::clock::now() - age);
      return blob;
    };
    const Blob shared = put("shared", 48h);
    const Blob kept_graph = put("kept graph", 48h);
    const Blob parked = put("parked", 48h);
    const Blob awaiting_its_posting = put("upload", 1h);
    const Blob uploaded_again = put("again", -1min);
    const Blob released = put("released", 1h);
    put("stray", 25h);
    shelf.post(task, put("graph", 1h), {shared, uploaded_again, put("input", 1h)});
    shelf.save(0);
    shelf.post(TaskId{7}, kept_graph, {shared});

    shelf.sweep({.forgotten = {task}, .released = {{released.digest, wall_time()}}, .parked = {parked.digest}});

    const std::vector<Digest> left = store.list();
    CHECK(std::set(left.begin(), left.end()) == std::set{shared.digest, kept_graph.digest, parked.digest,
                                                         awaiting_its_posting.digest, uploaded_again.digest});
  }
  Shelf shelf(path());
  CHECK(shelf.forgotten == std::vector{task});
  CHECK(shelf.records.size() == 1);
  CHECK(shelf.span_starts().empty());
}

TEST_CASE_FIXTURE(Scratch, "a full disk refuses commits, loses no span, and is forgotten once there is room") {
  if (!become_small_disk()) return;
  Shelf(path()).commit(std::nullopt);
  fill_disk();
  {
    Shelf shelf(path());
    CHECK(shelf.records.size() == 1);
    shelf.save(1, 1000);
    CHECK(shelf.commit(Ending{}).problem == "the board's disk is full");
    shelf.save(2);
    CHECK(shelf.span_starts() == std::vector<std::uint32_t>{1, 2});
    free_disk();
    CHECK(shelf.commit(Ending{}).problem.empty());
  }
  Shelf shelf(path());
  CHECK(shelf.records.at(0).ending.has_value());
  CHECK(shelf.span_starts() == std::vector<std::uint32_t>{1, 2});
}

TEST_CASE_FIXTURE(Scratch, "a cancellation on a full disk outlasts a restart, and is written once there is room") {
  if (!become_small_disk()) return;
  Shelf(path()).commit(std::nullopt);
  fill_disk();
  CHECK(Shelf(path()).commit(Ending{TaskStatus::cancelled, "cancelled with the pool's key", {}, 9000h}).is_written());
  CHECK(Shelf(path()).records.at(0).ending.value().reason == "cancelled with the pool's key");
  free_disk();
  Database(path()).save();
  fs::remove(*this / "pending-endings");
  CHECK(Shelf(path()).records.at(0).ending.value().state == TaskStatus::cancelled);
}

TEST_CASE_FIXTURE(Scratch, "a database that is newer is refused by name") {
  Shelf(path()).commit(std::nullopt);
  constexpr std::size_t user_version_low_byte = 63;
  std::string bytes = read_file(*this / "board.db");
  bytes.at(user_version_low_byte) = 2;
  write_file(*this / "board.db", bytes);
  CHECK_MENTIONS(complaint<InputError>([&] { const Shelf shelf(path()); }), "format 2");
}

}  // namespace artel::test

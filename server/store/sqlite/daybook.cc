#include "server/store/sqlite/daybook.h"

#include <algorithm>
#include <random>
#include <utility>

#include "cleave/base/errors.h"
#include "server/store/encoding.h"
#include "server/store/sqlite/job_rows.h"

namespace cleave::sqlite {
namespace {

constexpr uint64_t kBytesForEachPlace = 2048;

bool IsOnlyARow(const JobWrite& write) {
  const JobRecord& job = write.record;
  return write.is_new && IsFinal(job.status.state) && write.item_runs.empty() &&
         write.log.empty() && PlaceOf(job.input) == Place::kInline &&
         PlaceOf(job.status.output) == Place::kInline;
}

Seal NewSeal() {
  std::random_device random;
  return std::uniform_int_distribution<Seal>()(random);
}

}  // namespace

Daybook::Daybook(const std::filesystem::path& data_dir, Database& database)
    : database_(database), db_(database.connection()), file_(data_dir) {
  RecentJobs left{.seal = ReadSeal(db_)};
  for (std::string& entry : file_.Read(left.seal)) {
    left.sheets.push_back(std::make_shared<const Sheet>(std::move(entry)));
  }
  const Seal seal = NewSeal();
  database_.Write({}, [&] {
    left.AddTo(db_);
    db_.Run("UPDATE totals SET seal = ?", seal);
  });
  recent_.seal = seal;
  file_.Open(seal);
}

Daybook::~Daybook() {
  ThrownBy([&] { Post(); });
}

bool Daybook::TryCommit(std::span<const JobWrite> writes) {
  if (writes.empty() || !std::ranges::all_of(writes, IsOnlyARow)) return false;
  auto sheet = std::make_shared<const Sheet>(writes);
  const std::optional<size_t> places = PlaceRequestIds(*sheet);
  // Scattered ids change a page each, and posting must be able to manage on the disk's reserve.
  if (!places || places_ + *places > file_.capacity() / kBytesForEachPlace) return false;
  if (!file_.TryAppend(sheet->encoded())) return false;
  places_ += *places;
  for (const JobWrite& write : writes) index_.Add(write);
  const std::lock_guard lock(mutex_);
  recent_.sheets.push_back(std::move(sheet));
  return true;
}

std::optional<size_t> Daybook::PlaceRequestIds(const Sheet& sheet) {
  std::vector<std::string_view> ids;
  ids.reserve(sheet.rows().size());
  for (const JobRow& row : sheet.rows()) {
    if (!row.request_id.empty()) ids.push_back(row.request_id);
  }
  if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
  bool free = std::ranges::adjacent_find(ids) == ids.end();
  size_t places = 0;
  Read([&] { places = FindRequests(db_, ids, [&](size_t, JobId) { free = false; }); });
  return free ? std::optional(places) : std::nullopt;
}

void Daybook::Read(FunctionRef<void()> body) {
  if (recent_.sheets.empty()) {
    Transaction snapshot(db_);
    body();
    return snapshot.Commit();
  }
  database_.Draft([&] {
    InsertSheets();
    body();
  });
  inserted_ = recent_.sheets.size();
}

void Daybook::Write(WriteOptions options, FunctionRef<void()> body) {
  if (file_.blank()) return database_.Write(options, body);
  // A commit that fails may still have reached the disk, and then which seal is in force is unknown
  // until one succeeds.
  file_.Close();
  const Seal seal = NewSeal();
  options.sync = true;
  database_.Write(options, [&] {
    InsertSheets();
    index_.Flush(db_);
    recent_.RetireIds(db_);
    db_.Run("UPDATE totals SET seal = ?", seal);
    body();
  });
  places_ = 0;
  index_ = {};
  file_.Open(seal);
  RecentJobs posted{.seal = seal};
  const std::lock_guard lock(mutex_);
  std::swap(recent_, posted);
}

void Daybook::Post() {
  if (!file_.blank()) Write({}, [] {});
}

RecentJobs Daybook::recent() const {
  const std::lock_guard lock(mutex_);
  return recent_;
}

void Daybook::InsertSheets() {
  // Any failure from here on rolls the transaction back.
  const size_t first = std::exchange(inserted_, 0);
  for (const auto& sheet : std::span(recent_.sheets).subspan(first)) InsertJobs(db_, *sheet);
}

}  // namespace cleave::sqlite

#include "server/store/sqlite/recent_jobs.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "server/store/rules.h"
#include "server/store/sqlite/block_index.h"
#include "server/store/sqlite/job_rows.h"

namespace cleave::sqlite {

std::optional<JobRecord> RecentJobs::Find(JobId id) const {
  for (const auto& sheet : sheets) {
    const auto row = std::ranges::lower_bound(sheet->rows(), id, {}, &JobRow::id);
    if (row != sheet->rows().end() && row->id == id) return row->Decode();
  }
  return std::nullopt;
}

void RecentJobs::AddTo(JobPage& page, const JobQuery& query) const {
  if (query.limit == 0) return;
  std::vector<const JobRow*> rows;
  for (const auto& sheet : sheets) {
    for (const JobRow& row : sheet->rows()) {
      if (row.id >= page.next && (query.before <= 0 || row.id < query.before)) rows.push_back(&row);
    }
  }
  std::ranges::sort(rows, std::greater(), &JobRow::id);
  // One more than fits shows that there is a next page.
  const size_t enough = page.jobs.size() + query.limit + 1;
  for (auto row = rows.begin(); row != rows.end() && page.jobs.size() < enough; ++row) {
    JobRecord job = (*row)->Decode();
    if (IsListed(job, query)) page.jobs.push_back(AsListed(std::move(job)));
  }
  std::ranges::sort(page.jobs, std::greater(), &JobRecord::id);
  page.jobs.erase(std::ranges::unique(page.jobs, {}, &JobRecord::id).begin(), page.jobs.end());
  if (page.jobs.size() <= query.limit) return;
  page.jobs.resize(query.limit);
  page.next = page.jobs.back().id;
}

void RecentJobs::AddTo(Connection& db) const {
  if (ReadSeal(db) != seal) return;
  BlockIndexWriter index;
  for (const auto& sheet : sheets) {
    InsertJobs(db, *sheet);
    for (const JobRow& row : sheet->rows()) index.Add({row.Decode(), /*is_new=*/true});
  }
  index.Flush(db);
  RetireIds(db);
}

void RecentJobs::RetireIds(Connection& db) const {
  JobId last_id = 0;
  for (const auto& sheet : sheets) last_id = std::max(last_id, sheet->rows().back().id);
  db.Run("UPDATE totals SET last_id = max(last_id, ?)", last_id);
}

Seal ReadSeal(Connection& db) { return db.SelectInt("SELECT seal FROM totals").value(); }

}  // namespace cleave::sqlite

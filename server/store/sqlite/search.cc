#include "server/store/sqlite/search.h"

#include <xxhash.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "server/store/encoding.h"
#include "server/store/rules.h"
#include "server/store/sqlite/schema.h"

namespace cleave::sqlite {
namespace {

// A page ends after this many blocks, which is some tens of milliseconds.
constexpr int kBlocksPerPage = 512;

// Stored, as seeds of the hashes.
enum Field : uint64_t { kPoolField, kKindField, kLabelField, kStateField };

int64_t Term(uint64_t seed, std::string_view text) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

// The terms of a job's spec, or of a query.
void ForEachTerm(const auto& subject, auto use) {
  if (!subject.pool.empty()) use(Term(kPoolField, subject.pool));
  if (!subject.kind.empty()) use(Term(kKindField, subject.kind));
  for (const auto& [key, value] : subject.labels) use(Term(Term(kLabelField, key), value));
}

int64_t StateTerm(State state) { return Term(kStateField, kStateNames[state]); }

bool SameTerms(const JobWrite& a, const JobWrite& b) {
  const JobSpec& x = *a.record.spec;
  const JobSpec& y = *b.record.spec;
  return BlockOf(a.record.id) == BlockOf(b.record.id) && a.is_new == b.is_new &&
         a.record.status.state == b.record.status.state && x.pool == y.pool && x.kind == y.kind &&
         x.labels == y.labels;
}

// Lowers `top` past the ids that some one filter rules out. Below 1 if that is all of them.
JobId SkipRuledOut(Connection& db, const JobQuery& query, JobId top) {
  const auto skip_blocks_without = [&](int64_t term) {
    const std::optional<int64_t> block = db.SelectInt(
        "SELECT block FROM terms WHERE hash = ? AND block <= ? ORDER BY block DESC LIMIT 1", term,
        BlockOf(top));
    top = block ? std::min(top, LastOf(*block)) : 0;
  };
  ForEachTerm(query, skip_blocks_without);
  if (!query.state) return *db.SelectInt("SELECT max(id) FROM jobs WHERE id <= ?", top);
  if (IsFinal(*query.state)) {
    skip_blocks_without(StateTerm(*query.state));
    return top;
  }
  return *db.SelectInt("SELECT max(id) FROM unfinished WHERE id <= ? AND state = ?", top,
                       *query.state);
}

// Adds the matches from `top` down to the start of its block. False if one did not fit.
bool ScanBlock(Connection& db, const JobQuery& query, JobId top, std::vector<JobRecord>& jobs) {
  Query row = db.Select(
      "SELECT id, state, request_id, spec, status FROM jobs WHERE id BETWEEN ? AND ? "
      "ORDER BY id DESC",
      FirstOf(BlockOf(top)), top);
  while (row.Next()) {
    if (query.state && *query.state != static_cast<State>(row.Int(1))) continue;
    JobRecord job = DecodeJob(row.Int(0), row.Blob(2), row.Blob(3), row.Blob(4));
    if (!IsListed(job, query)) continue;
    if (jobs.size() == query.limit) return false;
    jobs.push_back(AsListed(std::move(job)));
  }
  return true;
}

}  // namespace

void TermWriter::Add(const JobWrite& write) {
  if (previous_.record.spec && SameTerms(previous_, write)) return;
  const JobRecord& job = write.record;
  previous_ = {{.id = job.id, .spec = job.spec, .status = {job.status.state}}, write.is_new};
  const auto add = [&](int64_t term) { terms_.emplace_back(term, BlockOf(job.id)); };
  if (write.is_new) ForEachTerm(*job.spec, add);
  if (IsFinal(job.status.state)) add(StateTerm(job.status.state));
}

void TermWriter::Flush(Connection& db) {
  std::ranges::sort(terms_);
  terms_.erase(std::unique(terms_.begin(), terms_.end()), terms_.end());
  for (const auto& [hash, block] : terms_) {
    db.Run("INSERT OR IGNORE INTO terms VALUES (?, ?)", hash, block);
  }
}

JobPage ListJobs(Connection& db, const JobQuery& query) {
  JobPage page;
  if (query.limit == 0) return page;
  JobId top = query.before > 0 ? query.before - 1 : INT64_MAX;
  for (int step = 0; step < kBlocksPerPage; ++step) {
    const int64_t block = BlockOf(top);
    top = SkipRuledOut(db, query, top);
    if (top < 1) return page;
    // The filters agree on a block only when none of them has moved on from it.
    if (BlockOf(top) != block) continue;
    if (!ScanBlock(db, query, top, page.jobs)) {
      page.next = page.jobs.back().id;
      return page;
    }
    top = FirstOf(block) - 1;
    if (top < 1) return page;
  }
  page.next = top + 1;
  return page;
}

}  // namespace cleave::sqlite

#include "server/store/postgres/commit.h"

#include <algorithm>
#include <string>
#include <utility>

#include "server/store/encoding.h"
#include "server/store/rules.h"

namespace cleave::postgres {
namespace {

JobId IdOf(const JobWrite* write) { return write->record.id; }
State StateOf(const JobWrite* write) { return write->record.status.state; }
bool Ends(const JobWrite* write) { return IsFinal(StateOf(write)); }

Writes Only(const Writes& writes, auto wanted) {
  Writes some;
  std::ranges::copy_if(writes, std::back_inserter(some), wanted);
  return some;
}

// Those of `writes` whose ids a statement returned.
Writes Returned(const Writes& writes, const Rows& rows) {
  if (static_cast<size_t>(rows.size()) == writes.size()) return writes;
  std::vector<JobId> ids = rows.Ints();
  std::ranges::sort(ids);
  return Only(writes, [&](const JobWrite* w) { return std::ranges::binary_search(ids, IdOf(w)); });
}

// An array with an element for each write, made from its record.
Value Column(const Writes& writes, auto field) {
  return Value::Array(writes, [&](const JobWrite* write) -> decltype(auto) {
    return std::invoke(field, write->record);
  });
}

std::string_view RowData(const Bytes& bytes) {
  return PlaceOf(bytes) == Place::kRow ? std::string_view(bytes.data) : "";
}

bool IsBulky(const JobWrite* write) {
  bool blobs = false;
  ForEachBytes(*write, [&](const Bytes& bytes) { blobs |= bytes.blob != 0; });
  return blobs || !write->item_runs.empty() || !write->log.empty();
}

// The first seven parameters of both statements on `jobs`, then `more`.
Rows WriteJobs(Connection& db, const char* sql, const Writes& writes, auto&&... more) {
  std::string status;
  return db.Run(sql,
                {Value::Array(writes, IdOf), Column(writes, &JobRecord::revision),
                 Value::Array(writes, StateOf), Value::Array(writes, IsBulky),
                 Column(writes, [](const JobRecord& job) { return job.status.end_time; }),
                 Column(writes,
                        [&](const JobRecord& job) -> std::string_view {
                          status.clear();
                          EncodeStatus(job.status, status);
                          return status;
                        }),
                 Column(writes, [](const JobRecord& job) { return RowData(job.status.output); }),
                 std::forward<decltype(more)>(more)...});
}

// Likewise for `unfinished`.
Rows WriteSchedule(Connection& db, const char* sql, const Writes& writes, int64_t node,
                   auto&&... more) {
  const auto due = [](const JobRecord& job) {
    return job.status.state == State::kWaiting ? job.status.wake_time : Time();
  };
  return db.Run(sql,
                {Value::Array(writes, IdOf), Column(writes, &JobRecord::claim),
                 Value::Array(writes, [&](const JobWrite* w) { return w->release ? 0 : node; }),
                 Value::Array(writes, StateOf),
                 Column(writes, [](const JobRecord& job) { return job.status.queue_time(); }),
                 Column(writes, due), std::forward<decltype(more)>(more)...});
}

Value SpecColumn(const Writes& writes, auto field) {
  return Column(writes, [&](const JobRecord& job) -> decltype(auto) {
    return std::invoke(field, *job.spec);
  });
}

void AddDependencies(Connection& db, const Writes& unfinished) {
  std::vector<JobId> children;
  std::vector<JobId> parents;
  for (const JobWrite* write : unfinished) {
    for (const JobId parent : write->record.spec->dependencies()) {
      children.push_back(IdOf(write));
      parents.push_back(parent);
    }
  }
  if (children.empty()) return;
  // A parent that another node is ending, or removing, does so either before this transaction's
  // review is made or after its rows can be seen.
  db.Run("SELECT FROM jobs WHERE id = ANY($1) ORDER BY id FOR SHARE", {Value::Array(parents)});
  db.Run(R"sql(
    WITH added AS (
      INSERT INTO dependencies SELECT DISTINCT * FROM unnest($1, $2) RETURNING child)
    INSERT INTO reviews(child) SELECT DISTINCT child FROM added)sql",
         {Value::Array(children), Value::Array(parents)});
}

Writes Insert(Connection& db, const Writes& writes, int64_t node) {
  if (writes.empty()) return {};
  std::string spec;
  const auto encode = [&](const JobRecord& job) -> std::string_view {
    spec.clear();
    EncodeSpec(*job.spec, job.input, spec);
    return spec;
  };
  Writes won = Returned(
      writes, WriteJobs(db, R"sql(
        INSERT INTO jobs(
          id, revision, state, bulky, end_time, status, output, part_of, request_id, spec, input)
        SELECT a, b, c, d, nullif(e, 0), f, g, nullif(h, 0), nullif(i, ''), j, k FROM (SELECT
          unnest($1) a, unnest($2) b, unnest($3) c, unnest($4) d, unnest($5) e, unnest($6) f,
          unnest($7) g, unnest($8) h, unnest($9) i, unnest($10) j, unnest($11) k) AS w
        ON CONFLICT (request_id) WHERE request_id IS NOT NULL DO NOTHING RETURNING id)sql",
                        writes, SpecColumn(writes, &JobSpec::part_of),
                        SpecColumn(writes, &JobSpec::request_id), Column(writes, encode),
                        Column(writes, [](const JobRecord& job) { return RowData(job.input); })));

  const Writes unfinished = Only(won, std::not_fn(Ends));
  if (unfinished.empty()) return won;
  const auto blocked = [](const JobRecord& job) {
    return job.status.state == State::kWaiting && job.spec->has_dependencies();
  };
  WriteSchedule(db, R"sql(
    INSERT INTO unfinished(id, claim, holder, state, since, due, priority, blocked, pool, kind)
    SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10))sql",
                unfinished, node, SpecColumn(unfinished, &JobSpec::priority),
                Column(unfinished, blocked), SpecColumn(unfinished, &JobSpec::pool),
                SpecColumn(unfinished, &JobSpec::kind));
  AddDependencies(db, unfinished);
  return won;
}

// The claim in `unfinished` is the fence.
Writes Update(Connection& db, const Writes& writes, int64_t node) {
  Writes ended = Only(writes, Ends);
  Writes won = Only(writes, std::not_fn(Ends));
  if (!ended.empty()) {
    ended = Returned(ended, db.Run(R"sql(
      DELETE FROM unfinished u USING unnest($1, $2) AS w(id, claim)
      WHERE u.id = w.id AND u.claim = w.claim RETURNING u.id)sql",
                                   {Value::Array(ended, IdOf), Column(ended, &JobRecord::claim)}));
  }
  if (!won.empty()) {
    won = Returned(won, WriteSchedule(db, R"sql(
      UPDATE unfinished u SET holder = w.holder, state = w.state, since = w.since, due = w.due
      FROM unnest($1, $2, $3, $4, $5, $6) AS w(id, claim, holder, state, since, due)
      WHERE u.id = w.id AND u.claim = w.claim RETURNING u.id)sql",
                                      won, node));
  }
  won.insert(won.end(), ended.begin(), ended.end());
  if (won.empty()) return won;
  std::ranges::sort(won, {}, IdOf);
  WriteJobs(db, R"sql(
    UPDATE jobs j SET revision = w.revision, state = w.state, bulky = j.bulky | w.bulky,
      end_time = nullif(w.end_time, 0), status = w.status, output = w.output
    FROM unnest($1, $2, $3, $4, $5, $6, $7) AS w(id, revision, state, bulky, end_time, status, output)
    WHERE j.id = w.id)sql",
            won);
  if (ended.empty()) return won;
  db.Run(R"sql(
    WITH own AS (DELETE FROM dependencies WHERE child = ANY($1))
    INSERT INTO reviews(child) SELECT DISTINCT child FROM dependencies WHERE parent = ANY($1))sql",
         {Value::Array(ended, IdOf)});
  return won;
}

void WriteItemRuns(Connection& db, JobId id, const std::vector<ItemRun>& runs) {
  const auto packed = [&](auto field) {
    return Value::Array(runs, [&](const ItemRun& run) -> auto& { return run.packed.*field; });
  };
  db.Run(R"sql(
    INSERT INTO item_runs
    SELECT $1, (SELECT coalesce(max(sequence), 0) FROM item_runs WHERE job = $1) + place,
           first, first + count, failed, size, blob, checksum, data
    FROM unnest($2, $3, $4, $5, $6, $7, $8) WITH ORDINALITY
      AS r(first, count, failed, size, blob, checksum, data, place)
    ON CONFLICT DO NOTHING)sql",
         {id, Value::Array(runs, &ItemRun::first), Value::Array(runs, &ItemRun::count),
          Value::Array(runs, &ItemRun::failed), packed(&Bytes::size), packed(&Bytes::blob),
          packed(&Bytes::checksum), packed(&Bytes::data)});
}

void WriteLog(Connection& db, const JobWrite& write) {
  const JobId id = write.record.id;
  db.Run("INSERT INTO log_chunks SELECT $1, * FROM unnest($2, $3, $4) ON CONFLICT DO NOTHING",
         {id, Value::Array(write.log, &LogChunk::attempt),
          Value::Array(write.log, &LogChunk::offset), Value::Array(write.log, &LogChunk::text)});
  if (write.log_cut_from >= write.log_cut_to) return;
  db.Run(R"sql(
    DELETE FROM log_chunks
    WHERE job = $1 AND attempt = $2 AND start >= $3 AND start < $4 AND start + length(data) <= $4)sql",
         {id, write.log.back().attempt, write.log_cut_from, write.log_cut_to});
}

void WriteBulk(Connection& db, const JobWrite& write) {
  if (!write.item_runs.empty()) WriteItemRuns(db, write.record.id, write.item_runs);
  if (!write.log.empty()) WriteLog(db, write);
  std::vector<int64_t> blobs;
  ForEachBytes(write, [&](const Bytes& bytes) {
    if (bytes.blob != 0) blobs.push_back(bytes.blob);
  });
  if (blobs.empty()) return;
  db.Run("UPDATE blobs SET job = $1 WHERE id = ANY($2)", {write.record.id, Value::Array(blobs)});
}

}  // namespace

Writes ApplyWrites(Connection& db, std::span<const JobWrite> writes, int64_t node) {
  // In order of id, so that nodes take their locks in the same order. A job's first write wins.
  Writes all;
  all.reserve(writes.size());
  for (const JobWrite& write : writes) all.push_back(&write);
  std::ranges::stable_sort(all, {}, IdOf);
  all.erase(std::ranges::unique(all, {}, IdOf).begin(), all.end());

  const Writes updated = Update(db, Only(all, std::not_fn(&JobWrite::is_new)), node);
  const Writes inserted = Insert(db, Only(all, &JobWrite::is_new), node);
  Writes won;
  std::ranges::merge(updated, inserted, std::back_inserter(won), {}, IdOf, IdOf);
  for (const JobWrite* write : won) WriteBulk(db, *write);
  return won;
}

}  // namespace cleave::postgres

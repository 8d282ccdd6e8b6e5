#include "server/store/postgres/blobs.h"

#include <utility>

#include "server/jobs/refusal.h"
#include "server/store/data_folder.h"

namespace cleave::postgres {
namespace {

constexpr uint64_t kChunkSize = uint64_t{1} << 20;

}  // namespace

Blobs::Blobs(Server& server, std::filesystem::path folder)
    : server_(server), folder_(std::move(folder)) {
  MakePrivateDirectory(folder_);
  for (const auto& left_over : std::filesystem::directory_iterator(folder_)) remove(left_over);
}

Blobs::~Blobs() {
  discarded_.insert(discarded_.end(), pending_.begin(), pending_.end());
  if (discarded_.empty()) return;
  try {
    server_.With([&](Connection& db) { Doom(db, discarded_); });
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): their age gives them away later.
  }
}

void Blobs::Save(Bytes& bytes) {
  if (!bytes.file) return;
  const std::string_view whole = Refusing([&] { return bytes.view(); });
  int64_t blob = 0;
  server_.WithForLong([&](Connection& db) {
    db.Transact([&] {
      blob = db.Run("INSERT INTO blobs DEFAULT VALUES RETURNING id").Int();
      for (uint64_t start = 0; start < whole.size(); start += kChunkSize) {
        const std::string_view chunk = whole.substr(start, kChunkSize);
        db.Run("INSERT INTO blob_chunks VALUES ($1, $2, $3)", {blob, start, chunk});
        DataFile::Release(chunk);
      }
    });
  });
  bytes.blob = blob;
  bytes.file = nullptr;
  const std::lock_guard lock(mutex_);
  pending_.insert(blob);
}

void Blobs::Load(Bytes& bytes) {
  if (bytes.readable()) return;
  Bytes copy = Refusing([&] {
    Spool spool(folder_);
    server_.WithForLong([&](Connection& db) {
      while (spool.size() < bytes.size) {
        const Rows chunk = db.Run("SELECT data FROM blob_chunks WHERE blob = $1 AND start = $2",
                                  {bytes.blob, spool.size()});
        if (chunk.empty()) break;
        spool.Append(chunk.Text(0, 0));
      }
    });
    return spool.Finish();
  });
  if (copy.size != bytes.size || copy.checksum != bytes.checksum) {
    throw Refusal(Refusal::Reason::kDataLoss, "blob " + std::to_string(bytes.blob) +
                                                  " is damaged, or its job has been removed");
  }
  bytes.file = std::move(copy.file);
}

void Blobs::Discard(const Bytes& bytes) {
  if (bytes.blob == 0) return;
  const std::lock_guard lock(mutex_);
  if (pending_.erase(bytes.blob) > 0) discarded_.push_back(bytes.blob);
}

void Blobs::Keep(const Bytes& bytes) {
  if (bytes.blob == 0) return;
  const std::lock_guard lock(mutex_);
  pending_.erase(bytes.blob);
}

bool Blobs::Purge(Connection& db) {
  std::unique_lock lock(mutex_);
  const std::vector<int64_t> discarded = discarded_;
  lock.unlock();
  Doom(db, discarded);
  lock.lock();
  discarded_.erase(discarded_.begin(), discarded_.begin() + std::ssize(discarded));
  lock.unlock();

  return !db.Run(R"sql(
    WITH doomed AS (SELECT id FROM blobs WHERE job = 0 LIMIT 1 FOR UPDATE SKIP LOCKED),
    chunks AS (
      DELETE FROM blob_chunks WHERE (blob, start) IN (
        SELECT blob, start FROM blob_chunks WHERE blob = (SELECT id FROM doomed) LIMIT 8)
      RETURNING blob),
    emptied AS (
      DELETE FROM blobs WHERE id = (SELECT id FROM doomed) AND (SELECT count(*) FROM chunks) < 8)
    SELECT id FROM doomed)sql")
              .empty();
}

// A commit of unknown outcome may have referred to a discarded blob, so the database has the last
// word. What a dead node left is known by its age, far beyond any wait for a commit.
void Blobs::Doom(Connection& db, const std::vector<int64_t>& blobs) {
  db.Run(R"sql(
    UPDATE blobs SET job = 0
    WHERE job IS NULL AND (id = ANY($1) OR saved < now() - interval '7 days'))sql",
         {Value::Array(blobs)});
}

}  // namespace cleave::postgres

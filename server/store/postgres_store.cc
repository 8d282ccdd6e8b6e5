#include "server/store/postgres_store.h"

#include "server/jobs/refusal.h"
#include "server/store/data_folder.h"
#include "server/store/postgres/reading.h"
#include "server/store/postgres/schema.h"
#include "server/store/postgres/writer.h"

namespace cleave {
namespace postgres {
namespace {

Server& WithSchema(Server& server) {
  server.With(EnsureSchema);
  return server;
}

class PostgresStore final : public Store {
 public:
  PostgresStore(const PostgresConfig& config, const std::filesystem::path& data_dir)
      : data_dir_(data_dir),
        lock_(LockDataFolder(data_dir)),
        server_(config),
        blobs_(server_, data_dir / "cleave.fetched"),
        writer_(WithSchema(server_), blobs_) {}

  StoreWriter& writer() override { return writer_; }

  std::optional<JobRecord> Get(JobId id) override { return Read(GetJob, id); }
  JobPage List(const JobQuery& query) override { return Read(ListJobs, query); }
  Bytes ReadInput(JobId id) override { return Read(postgres::ReadInput, id); }

  std::vector<ItemRun> ReadItems(JobId id, ItemCursor cursor, uint64_t max_bytes) override {
    return Read(postgres::ReadItems, id, cursor, max_bytes);
  }

  std::vector<LogChunk> ReadLog(JobId id, uint32_t attempt, uint64_t offset) override {
    return Read(postgres::ReadLog, id, attempt, offset);
  }

  void Save(Bytes& bytes) override { blobs_.Save(bytes); }
  void Discard(const Bytes& bytes) noexcept override { blobs_.Discard(bytes); }
  void Load(Bytes& bytes) override { blobs_.Load(bytes); }

  StoreSpace Space() override {
    const std::lock_guard lock(space_mutex_);
    // Adding up the files is too slow for how often this is asked.
    if (Clock::now() >= next_measurement_) {
      next_measurement_ = DeadlineAfter(std::chrono::seconds(5));
      used_ = server_.With([](Connection& db) {
        return db
            .Run(R"sql(
          SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
          WHERE relnamespace = 'cleave'::regnamespace AND relkind = 'r')sql")
            .Int();
      });
    }
    const std::filesystem::space_info disk = Refusing([&] { return space(data_dir_); });
    return {.used = used_, .free = disk.available, .total = disk.capacity};
  }

  void Backup(const std::filesystem::path& /*directory*/) override {
    throw Refusal(Refusal::Reason::kWrongState,
                  "the jobs are in PostgreSQL; back them up with pg_dump --schema=cleave");
  }

 private:
  template <typename Result, typename... Parameters>
  Result Read(Result (*read)(Connection&, Parameters...), const auto&... arguments) {
    return server_.With([&](Connection& db) { return read(db, arguments...); });
  }

  const std::filesystem::path data_dir_;
  const Fd lock_;
  Server server_;
  Blobs blobs_;
  Writer writer_;

  std::mutex space_mutex_;
  uint64_t used_ = 0;
  Deadline next_measurement_;
};

}  // namespace
}  // namespace postgres

std::unique_ptr<Store> OpenPostgresStore(const PostgresConfig& config,
                                         const std::filesystem::path& data_dir) {
  return Refusing(
      [&] { return std::make_unique<postgres::PostgresStore>(config, absolute(data_dir)); });
}

}  // namespace cleave

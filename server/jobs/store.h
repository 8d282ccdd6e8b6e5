// Where jobs outlive the process. A store keeps records and hands them out; what happens to a job
// next is decided in this folder, once, for every store.
//
// An unfinished job is either held by one node, which alone may write it, or free. The free queued
// jobs of a pool are its backlog. A store never changes a final job.
//
// Failures are Refusals: kDiskFull, kStoreUnavailable or kDataLoss. The store works again by itself
// once the cause has gone.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/jobs/items.h"
#include "server/jobs/record.h"
#include "server/jobs/sharing.h"

namespace cleave {

// Records that a store hands to their new holder carry an input of up to this size.
inline constexpr uint64_t kHeldInputLimit = 1024;

// A piece of an attempt's log.
struct LogChunk {
  uint32_t attempt = 0;
  uint64_t offset = 0;
  std::string text;
};

struct JobWrite {
  // The spec and the input are written when the job is new, the status always.
  JobRecord record;
  bool is_new = false;
  // Leaves an unfinished job free rather than held by this node.
  bool release = false;
  std::vector<ItemRun> item_runs;
  std::vector<LogChunk> log;
  // Removes the chunks of `log`'s last attempt that lie wholly in [cut_from, cut_to).
  uint64_t log_cut_from = 0;
  uint64_t log_cut_to = 0;
};

// Calls `use` with each of the inputs and outputs that a write stores.
void ForEachBytes(const JobWrite& write, auto use) {
  if (write.is_new) use(write.record.input);
  use(write.record.status.output);
  for (const ItemRun& run : write.item_runs) use(run.packed);
}

// The free unfinished jobs of one pool and kind.
struct Backlog {
  std::string pool;
  std::string kind;
  uint64_t queued = 0;
  uint64_t waiting = 0;
  // The earliest create_time, or wake_time if later, among the queued ones.
  Time oldest_queued;
};

struct ClaimRequest {
  std::string pool;
  std::vector<std::string> kinds;
  // Higher priority first. Otherwise, and among equals, lower id first.
  bool by_priority = false;
  size_t limit = 0;
};

struct JobQuery {
  // Empty or unset fields match every job.
  std::string pool;
  std::string kind;
  std::optional<State> state;
  Labels labels;
  // Only ids below this; 0 to start at the newest.
  JobId before = 0;
  size_t limit = 100;
};

struct JobPage {
  // Newest first, without inputs and outputs but with their sizes.
  std::vector<JobRecord> jobs;
  // The next page's `before`, or 0 at the end. A page ends early rather than take long.
  JobId next = 0;
};

struct StoreSpace {
  uint64_t used = 0;
  // Of the disk under the data folder.
  uint64_t free = 0;
  uint64_t total = 0;
};

// For one thread at a time. Only Commit, Delete and SetPaused need be synced when they return: a
// job taken without a later commit is as good as not taken.
class StoreWriter {
 public:
  virtual ~StoreWriter() = default;

  // Rising ids that no committed job has ever had.
  virtual std::vector<JobId> ReserveIds(size_t count) = 0;

  // For each request id the job that has it, as Get returns it, or none.
  virtual std::vector<std::optional<JobRecord>> FindRequests(
      std::span<const std::string_view> request_ids) = 0;

  // Applies the writes in one transaction, synced before it returns, and even with no writes proves
  // that the store works. Skips, and returns the ids of, those that lost a race: the job's claim is
  // no longer the record's, it is final, or it is new and its request id is taken.
  virtual std::vector<JobId> Commit(std::span<const JobWrite> writes) = 0;

  // Takes jobs from the front of a backlog.
  virtual std::vector<JobRecord> Claim(const ClaimRequest& request) = 0;
  // Takes, lowest id first, jobs that need a decision:
  //  - running ones whose holder is gone (its other jobs just become free), and
  //  - free waiting ones whose wake_time has come, and of whose `after` and `input_from` jobs all
  //    have succeeded, or one has ended otherwise or is gone.
  // Cheap when there are none, however many wait.
  virtual std::vector<JobRecord> ClaimDue(Time now, size_t limit) = 0;
  // Takes an unfinished job, whoever holds it.
  virtual std::optional<JobRecord> Seize(JobId id) = 0;
  // Makes every job whose wake_time is kParked due.
  virtual void Unpark() = 0;

  // Those that are not empty. Cheap however long they are.
  virtual std::vector<Backlog> Backlogs() = 0;

  // Removes a job with all that belongs to it. Throws kNotFound, or kWrongState when it is not
  // final or an unfinished job names it in `after` or `input_from`.
  virtual void Delete(JobId id) = 0;
  // Does a few milliseconds of upkeep, and returns whether there is more to do now: removes jobs
  // that ended before `cutoff` and that Delete would, removes blobs that nothing refers to, and
  // gives disk space back.
  virtual bool Tidy(Time cutoff) = 0;

  virtual void SetPaused(std::string_view pool, bool paused) = 0;
  virtual std::vector<std::string> PausedPools() = 0;

  // Null for a store that only one node can open.
  virtual Sharing* sharing() { return nullptr; }
};

// For any thread. Reads see whole commits, and neither wait for the writer nor make it wait.
class Store {
 public:
  virtual ~Store() = default;

  virtual StoreWriter& writer() = 0;

  // With its output, which may need Load, and only the size of its input.
  virtual std::optional<JobRecord> Get(JobId id) = 0;
  virtual JobPage List(const JobQuery& query) = 0;
  // May need Load. Throws kNotFound.
  virtual Bytes ReadInput(JobId id) = 0;

  // The runs after `cursor`, gaps or not, until they pass `max_bytes`. They may need Load.
  virtual std::vector<ItemRun> ReadItems(JobId id, ItemCursor cursor, uint64_t max_bytes) = 0;
  // Up to about 1 MiB of the chunks that start at or after this place, in order.
  virtual std::vector<LogChunk> ReadLog(JobId id, uint32_t attempt, uint64_t offset) = 0;

  // Turns `bytes.file`, if there is one, into a new synced blob for exactly one write to refer to.
  // The file may stay, if that takes no space, which spares a prompt reader a Load. The blob is
  // safe from Tidy until that write is committed or Discard is called.
  virtual void Save(Bytes& bytes) = 0;
  virtual void Discard(const Bytes& bytes) noexcept = 0;
  // Gives a blob its file, after verifying the checksum. It stays readable if the job is removed.
  virtual void Load(Bytes& bytes) = 0;

  virtual StoreSpace Space() = 0;
  // Makes `directory`, which must not exist, a data folder with the store as of one moment.
  virtual void Backup(const std::filesystem::path& directory) = 0;
};

}  // namespace cleave

// The front door of this folder: all that the API and the daemon do with jobs and pools.
//
// Every method is for any thread. Those marked "blocks" may wait for the disk and throw Refusal;
// the rest return at once, and those that take a Reply answer through it alone.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/base/timer.h"
#include "server/jobs/engine_config.h"
#include "server/jobs/listener.h"
#include "server/jobs/stats.h"
#include "server/jobs/store.h"
#include "server/jobs/submission.h"

namespace cleave {

class Engine {
 public:
  // Starts the pools and takes up what the store holds. `scratch_dir` is an existing folder on the
  // same file system as the store's blobs.
  Engine(const EngineConfig& config, Store& store, std::filesystem::path scratch_dir);
  ~Engine();

  // Throws the Refusal that Submit would give for a spec with this much input, overload aside. The
  // size of a batch is the sum of its items'.
  void Check(const JobSpec& spec, uint64_t input_size) const;
  // Blocks. Moves a large input into the store, for Submit to take.
  void Save(Bytes& input);
  // Moves from `submissions`.
  void Submit(std::span<Submission> submissions);
  // A quicker Submit for small jobs that share a spec and, but for the tags, a reply. It takes as
  // many of the first as are plain enough, and returns how many that was. The rest are for Submit.
  // The listener must not keep the spec of a record that it is given.
  size_t SubmitTogether(const JobSpec& spec, std::span<const JobView> jobs, const Reply& reply);

  // Reports on an existing job, beginning with how it is now if that is of interest.
  void Follow(JobId id, Reply reply);
  // Replies as for Interest::kResult.
  void Cancel(JobId id, Reply reply);
  // The call has ended: drops what it waits for, and cancels its ephemeral jobs.
  void Forget(Listener& listener);

  // Blocks. The submission that runs a job again, for the caller to give a reply and submit.
  Submission PrepareRetry(JobId id, std::string request_id);
  // Blocks.
  void Delete(JobId id);
  // Blocks.
  JobRecord Get(JobId id);
  // Blocks.
  JobPage List(const JobQuery& query);
  // Blocks. The readable output of a single job that succeeded.
  Bytes ReadOutput(const JobRecord& job);
  // Blocks. About 1 MiB of the readable runs that are ready, moving `cursor` past them. Empty when
  // there are none yet or, if `job` is final, no more. `job` is the latest record that `listener`
  // has had, and an ephemeral batch's runs can be read once, through the listener that sent it.
  std::vector<ItemRun> ReadItems(const JobRecord& job, Listener& listener, ItemCursor& cursor);
  // Blocks. As Store::ReadLog; a gap in the offsets is where the log was cut.
  std::vector<LogChunk> ReadLog(JobId id, uint32_t attempt, uint64_t offset);
  // Blocks.
  void Backup(const std::filesystem::path& directory);

  // Blocks. Applies the whole configuration or, throwing std::invalid_argument, none of it.
  void Reconfigure(const EngineConfig& config);
  // Blocks.
  void ChangePool(std::string_view name, const PoolChange& change);
  // Blocks.
  void SetPaused(std::string_view name, bool paused);

  // Blocks. Refuses new jobs and lets the accepted ones run for up to `grace`, or until `hurry` is
  // stopped. Then stops those still running, leaves the unfinished ones in the store for the next
  // start, and refuses every reply still owed with kShuttingDown. Reads keep working.
  void Drain(std::chrono::nanoseconds grace, std::stop_token hurry = {});

  std::vector<DeclaredKind> kinds() const;
  JobLimits limits() const;
  const std::filesystem::path& scratch_dir() const;
  // It outlasts every thread that may call a listener.
  Timer& timer();
  // Why new jobs are refused, if they are.
  std::optional<Refusal> problem() const;
  EngineStats Stats() const;
  // Throws kNotFound.
  PoolStats Stats(std::string_view pool) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace cleave

// A connection to a Cleave server. Every method may be called from any thread, by many at once.
//
// Requests that are refused throw one of the errors in error.h. Calls carry on through a restart of
// the server or the loss of a node: durable jobs are sent again under the same request id, so none
// is accepted twice, and output, items and logs resume where they stopped.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/client/error.h"
#include "cleave/client/input.h"
#include "cleave/client/job.h"
#include "cleave/client/server.h"
#include "cleave/future/future.h"

namespace cleave::client {

struct Options {
  // unix:PATH, HOST:PORT (TLS) or plain://HOST:PORT; for nodes that share a store, several with
  // commas between. If empty: $CLEAVE_SERVER, what the access file says, or this user's own daemon.
  std::string server;
  // The access.yaml that a server writes. If empty: $CLEAVE_ACCESS, or none.
  std::filesystem::path access_file;
  // How long a call waits for a server that has gone away before it throws Unavailable.
  std::chrono::nanoseconds reconnect_timeout = std::chrono::minutes(1);
  // Called when such a wait begins, on the thread that waits.
  std::function<void()> on_outage;
  // RunAsync and SubmitAsync wait while this many of their futures are incomplete. A call of
  // RunEach has up to this many jobs under way.
  size_t max_in_flight = 4096;
};

// What to do as a job goes on. Each may be unset, is called on the calling thread, and may throw to
// end the call; a durable job then carries on without it.
struct Observer {
  // Before each piece of input is sent, with the bytes so far and whether this piece is the last.
  std::function<void(uint64_t bytes, bool last)> on_upload;
  // When the job is accepted, and as it changes. A slow observer skips changes.
  std::function<void(const Job&)> on_job;
  // The next piece of a single job's output.
  std::function<void(std::string_view)> on_output;
  // The next results of a batch, which may be moved from.
  std::function<void(std::span<ItemResult>)> on_items;
  // Results come as they finish, not in input order.
  bool unordered = false;
};

// What to do as the jobs of RunEach end, in no set order. `index` is the place of a job's input,
// from 0. Both are as Observer's functions.
struct EachObserver {
  // The result may be moved from.
  std::function<void(uint64_t index, Result&)> on_result;
  // For a job that was refused or lost. Without this, or if it says `throw;`, RunEach throws the
  // error.
  std::function<void(uint64_t index, const Error&)> on_refusal;
};

class Client {
 public:
  // Connects. Throws Unavailable at once if no server answers.
  explicit Client(const Options& options = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  // Waits until every future is complete.
  ~Client();

  // Many jobs at a time, sharing messages. A future's continuations run on the client's own thread,
  // so they may submit more but must not wait for it. Cancelling a future leaves its job running.

  // Completes when the job has ended.
  Future<Result> RunAsync(const JobSpec& spec, std::string_view input);
  // Completes, with the job's id and state alone, when the job is on disk.
  Future<Result> SubmitAsync(const JobSpec& spec, std::string_view input);

  // Runs a separate job for each input, and returns when all have ended. It does everything on the
  // calling thread, with no futures, which makes it the lightest way through many small jobs.
  // Nothing is sent or received while `inputs` waits. `spec` cannot have a request id.
  void RunEach(const JobSpec& spec, Items inputs, const EachObserver& observer);

  // One job at a time. The Run methods return when it has ended, the others when it is on disk.

  // Here and in the calls above, an ephemeral job may have at most 1 MiB of output.
  Result Run(const JobSpec& spec, std::string_view input);
  Job Run(const JobSpec& spec, Input input, const Observer& observer);
  Job RunBatch(const JobSpec& spec, Items items, const Observer& observer);
  Job Submit(const JobSpec& spec, Input input, const Observer& observer = {});
  Job SubmitBatch(const JobSpec& spec, Items items, const Observer& observer = {});

  Job Get(const JobId& id);
  // Returns the job when it is final, or as it is when `timeout` passes.
  Job Wait(const JobId& id, Duration timeout = kForever);
  // Shows `observer` a job that was submitted earlier, as Run would have, and returns it when
  // final.
  Job Follow(const JobId& id, const Observer& observer);
  // With `follow`, until the job is final.
  void ReadLog(const JobId& id, bool follow, const std::function<void(const LogChunk&)>& on_chunk);
  // Visits up to `limit` jobs, newest first, a page at a time. True if there may be more.
  bool List(const JobFilter& filter, size_t limit,
            const std::function<void(std::span<const Job>)>& on_page);

  // Returns the final job, which is not cancelled if it had already ended.
  Job Cancel(const JobId& id);
  // Submits a new job like one that did not succeed. A batch keeps the items that did.
  Job Retry(const JobId& id, const std::string& request_id = {});
  void Delete(const JobId& id);

  std::vector<Kind> Kinds();
  std::vector<Pool> Pools();
  Pool GetPool(const std::string& name);
  // Makes the whole change in one step, or none of it.
  Pool UpdatePool(const std::string& name, const PoolChange& change);
  Pool PausePool(const std::string& name);
  Pool ResumePool(const std::string& name);

  ServerStatus Status();
  // `directory` is an absolute path on the server that does not exist yet.
  void Backup(const std::string& directory);

  const std::string& address() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace cleave::client

// What a job does. Built-in kinds, commands, workers and plugins all implement Kind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "cleave/base/function_ref.h"

namespace cleave {

class Context;

using Params = std::map<std::string, std::string, std::less<>>;

// The input or a parameter is at fault. The job fails and is not tried again.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One run of a kind: an attempt at a job, or at one item of a batch. Valid until Run returns.
// Write, ForkJoin and Await are for one thread at a time; the rest is for any thread.
class Work {
 public:
  virtual std::string_view input() const = 0;
  // Those that the job gave. Each is one that the kind describes, and none without a default is
  // missing.
  virtual const Params& params() const = 0;

  // Appends to the output. Throws when that passes output_limit().
  virtual void Write(std::string_view bytes) = 0;
  // Appends to the job's log.
  virtual void Log(std::string_view text) = 0;
  // Reports that `bytes` more of the input are done.
  virtual void Advance(uint64_t bytes) = 0;

  // Stopped by a cancel, a time-out or a shutdown. Run should then throw Cancelled soon.
  virtual std::stop_token stop_token() const = 0;

  // Runs `root` on the job's fork-join pool, where it may call Join. Needs KindInfo::fork_join.
  virtual void ForkJoin(FunctionRef<void(Context&)> root) = 0;

  // For coarse tasks that block, on any type of pool. Spawned tasks start in order on the pool's
  // threads, taking turns with other jobs, and may spawn more. Run must call Await, which takes
  // part until all have ended. After one throws, no more start, and Await throws the same.
  virtual void Spawn(std::function<void()> task) = 0;
  virtual void Await() = 0;

  // Spawns `task` for each of `pieces`, and awaits them. Where several nodes share a store, another
  // may run Kind::RunPiece on a piece instead, and then `task` is only handed the output.
  using PieceTask = FunctionRef<void(size_t index, std::optional<std::string_view> output)>;
  virtual void Spread(std::span<const std::string_view> pieces, PieceTask task) {
    for (size_t i = 0; i < pieces.size(); ++i) Spawn([task, i] { task(i, std::nullopt); });
    Await();
  }
  // How many nodes Spread may use.
  virtual size_t nodes() const { return 1; }

  // How many threads the pool can give this work.
  virtual size_t parallelism() const = 0;
  virtual uint64_t output_limit() const = 0;
  // Empty for an ephemeral job.
  virtual std::string job_id() const = 0;
  // From 1.
  virtual uint32_t attempt() const = 0;
  // A folder on the data disk for temporary files, which the kind removes.
  virtual const std::filesystem::path& scratch_dir() const = 0;

 protected:
  ~Work() = default;
};

struct ParamInfo {
  std::string name;
  std::string description;
  // None when a job must give the parameter.
  std::optional<std::string> default_value;
};

struct KindInfo {
  std::string description;
  std::vector<ParamInfo> params;
  // Calls Work::ForkJoin, so it runs on fork-join pools only.
  bool fork_join = false;
  // Does nothing but write its output, and cannot crash, so a small job may start while it is still
  // being synced to disk. It may also be stopped and started again within one attempt, so it
  // should heed a stop promptly.
  bool pure = false;
  // Overrides RunGroup.
  bool groups = false;
};

// One object serves every job of its kind, from many threads at once.
class Kind {
 public:
  virtual ~Kind() = default;

  virtual KindInfo Describe() const = 0;

  // Throws BadInput for a value that Run would refuse, so that the job is never accepted.
  virtual void Check(const Params& /*params*/) const {}

  // Any exception fails the attempt, with its message.
  virtual void Run(Work& work) = 0;

  // Runs one piece of another node's Work::Spread.
  virtual void RunPiece(Work& work) { Run(work); }

  // For a kind whose round trip costs more than a quick item does: runs items of a batch together,
  // calling `done` for each in order, with its error or null. It may return after any call of
  // `done`; the remaining items are offered again. They all share one stop token.
  virtual void RunGroup(std::span<Work* const> items, FunctionRef<void(std::exception_ptr)> done) {
    try {
      Run(*items.front());
    } catch (...) {
      done(std::current_exception());
      return;
    }
    done(nullptr);
  }
};

}  // namespace cleave

#include "server/config/pool_reader.h"

#include <algorithm>
#include <utility>

#include "cleave/base/cpus.h"
#include "server/config/names.h"

namespace cleave {
namespace {

// One thread for each CPU.
PoolConfig NewPool(std::string name, PoolType type) {
  const size_t cpus = std::min(UsableCpus(), kMostParallelism);
  return {.type = type,
          .parallelism = type == PoolType::kForkJoin ? cpus : 0,
          .executor = {.name = std::move(name), .core_threads = cpus}};
}

// What an entry says. The rest is decided once its type is known.
struct PoolEntry {
  std::optional<PoolType> type;
  QueueType queue_type = QueueType::kArray;
  bool prestart = false;
  PoolChange change;
};

void ReadQueue(const Setting& queue, PoolEntry& entry) {
  const auto read_type = [&](const Setting& s) { entry.queue_type = s.Choice(kQueueTypeNames); };
  if (queue.is_text()) return read_type(queue);
  queue.Read({
      {"type", read_type},
      {"capacity",
       [&](const Setting& s) {
         entry.change.queue_capacity =
             s.Is("unbounded") ? kUnbounded : s.Count(0, kMostQueueCapacity);
       }},
  });
}

PoolEntry ReadPoolEntry(const Setting& pool) {
  PoolEntry entry;
  PoolChange& change = entry.change;
  pool.Read({
      {"type", [&](const Setting& s) { entry.type = s.Choice(kPoolTypeNames); }},
      {"parallelism", [&](const Setting& s) { change.parallelism = s.Count(1, kMostParallelism); }},
      {"core_threads",
       [&](const Setting& s) { change.core_threads = s.Count(0, kMostPoolThreads); }},
      {"max_threads", [&](const Setting& s) { change.max_threads = s.Count(1, kMostPoolThreads); }},
      {"keep_alive", [&](const Setting& s) { change.keep_alive = s.Duration(); }},
      {"prestart", [&](const Setting& s) { entry.prestart = s.Flag(); }},
      {"queue", [&](const Setting& s) { ReadQueue(s, entry); }},
      {"rejection", [&](const Setting& s) { change.rejection = s.Choice(kRejectionNames); }},
  });
  return entry;
}

// A default pool keeps the type and the size that the entry does not change.
PoolConfig ReadPool(const Setting& setting, const PoolConfig* replaced) {
  PoolEntry entry = ReadPoolEntry(setting);
  PoolChange& change = entry.change;
  const bool forks = change.parallelism || (replaced && replaced->type == PoolType::kForkJoin);
  const PoolType type = entry.type.value_or(forks ? PoolType::kForkJoin : PoolType::kThreadPool);

  PoolConfig pool = replaced && replaced->type == type ? *replaced : NewPool(setting.key(), type);
  pool.executor.prestart = entry.prestart;
  pool.executor.queue.type = entry.queue_type;
  if (entry.queue_type == QueueType::kSynchronous) pool.executor.queue.capacity = 0;
  // A file that gives only max_threads must be valid however many CPUs the machine has.
  if (change.max_threads && !change.core_threads) {
    change.core_threads =
        std::min(*change.max_threads, change.parallelism.value_or(pool.executor.core_threads));
  }
  try {
    return Changed(std::move(pool), change);
  } catch (const std::invalid_argument& error) {
    throw ConfigError(setting.Location() + ": " + error.what());
  }
}

}  // namespace

std::vector<PoolConfig> DefaultPools() {
  PoolConfig io = NewPool("io", PoolType::kThreadPool);
  io.executor.core_threads = io.executor.max_threads = 64;
  return {NewPool("cpu", PoolType::kForkJoin), NewPool("text", PoolType::kForkJoin), std::move(io)};
}

void ReadPools(const Setting& section, std::vector<PoolConfig>& pools) {
  for (const Setting& entry : section.Entries("pool")) {
    CheckName(entry, NamesOf(pools));
    PoolConfig* const replaced = FindNamed(pools, entry.key());
    PoolConfig pool = ReadPool(entry, replaced);
    (replaced ? *replaced : pools.emplace_back()) = std::move(pool);
  }
}

}  // namespace cleave

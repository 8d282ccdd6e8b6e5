#include "server/jobs/results.h"

#include <utility>

#include "util/units.h"

namespace cleave {

JobRecord GetJob(Store& store, JobId id) {
  std::optional<JobRecord> job = store.Get(id);
  if (!job) throw NoSuchJob(id);
  return std::move(*job);
}

Bytes Readable(Store& store, Bytes bytes) {
  if (!bytes.readable()) store.Load(bytes);
  return bytes;
}

std::vector<ItemRun> ReadItemPage(Store& store, JobId id, ItemCursor& cursor, bool batch_ended) {
  std::vector<ItemRun> runs = store.ReadItems(id, cursor, kItemPageSize);
  ItemCursor after = cursor;
  size_t count = 0;
  for (; count < runs.size() && after.MayRead(runs[count], batch_ended); ++count) {
    runs[count].packed = Readable(store, std::move(runs[count].packed));
    after.Pass(runs[count]);
  }
  runs.resize(count);
  cursor = after;
  return runs;
}

void ForEachRun(Store& store, JobId id, FunctionRef<void(ItemRun&)> visit) {
  for (ItemCursor cursor;;) {
    std::vector<ItemRun> runs = store.ReadItems(id, cursor, kItemPageSize);
    if (runs.empty()) return;
    cursor.Pass(runs.back());
    for (ItemRun& run : runs) visit(run);
  }
}

Bytes JoinOutputs(Store& store, std::span<const JobId> sources, uint64_t limit,
                  const std::filesystem::path& scratch_dir) {
  Spool joined(scratch_dir);
  const auto append = [&](std::string_view bytes) {
    if (joined.size() + bytes.size() > limit) {
      throw BadInput("the outputs that make up the input pass the limit of " + FormatSize(limit) +
                     " (limits.input_size)");
    }
    joined.Append(bytes);
  };
  for (const JobId id : sources) {
    JobRecord source = GetJob(store, id);
    if (!source.spec->batch) {
      Bytes output = Readable(store, std::move(source.status.output));
      if (sources.size() == 1 && output.size <= limit) return output;
      append(output.view());
      continue;
    }
    ForEachRun(store, id, [&](ItemRun& run) {
      const Bytes packed = Readable(store, std::move(run.packed));
      for (std::string_view rest = packed.view(); !rest.empty();) {
        const std::string_view output = TakeResult(rest).text;
        append(output);
        if (!output.empty() && !output.ends_with('\n')) append("\n");
      }
    });
  }
  return joined.Finish();
}

}  // namespace cleave

// Reading what stored jobs have produced. These block, and throw Refusal.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "cleave/base/function_ref.h"
#include "server/jobs/refusal.h"
#include "server/jobs/store.h"

namespace cleave {

// How much of a batch's results is read at a time.
inline constexpr uint64_t kItemPageSize = uint64_t{1} << 20;

// Throws NoSuchJob.
JobRecord GetJob(Store& store, JobId id);
Bytes Readable(Store& store, Bytes bytes);

// The readable runs that `cursor` may read next, moving it past them.
std::vector<ItemRun> ReadItemPage(Store& store, JobId id, ItemCursor& cursor, bool batch_ended);
// Visits all of a batch's runs in input order. They may need Load.
void ForEachRun(Store& store, JobId id, FunctionRef<void(ItemRun&)> visit);

// The outputs of `sources`, one after another; a batch gives its items' outputs as lines. Throws
// BadInput past `limit`.
Bytes JoinOutputs(Store& store, std::span<const JobId> sources, uint64_t limit,
                  const std::filesystem::path& scratch_dir);

}  // namespace cleave

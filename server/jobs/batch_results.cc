#include "server/jobs/batch_results.h"

#include <utility>

#include <fmt/core.h>

#include "server/jobs/results.h"

namespace cleave {
namespace {

constexpr uint64_t kReportAtWeight = uint64_t{4} << 20;
constexpr uint64_t kBackedUpAtWeight = uint64_t{32} << 20;

std::optional<std::string> FirstError(const ItemRun& run) {
  if (!run.failed) return std::nullopt;
  std::string_view packed = run.packed.view();
  return std::string(TakeResult(packed).text);
}

// The job whose results a retry of `id` takes over. A retry that never started has none.
JobId LastToStart(Store& store, JobId id) {
  while (const std::optional<JobRecord> job = store.Get(id)) {
    if (job->status.attempts > 0 || job->spec->retry_of == 0) break;
    id = job->spec->retry_of;
  }
  return id;
}

}  // namespace

void BatchResults::Recover(ItemFeed& feed) {
  Store& store = job_.services().store;
  if (job_.outbox()->progress().done > 0) {
    ForEachRun(store, job_.id(), [&](ItemRun& run) {
      feed.Skip(run.first, run.count);
      if (const auto error = FirstError(run)) NoteFailure(run.first, *error);
    });
  }
  if (job_.spec().retry_of == 0) return;
  ForEachRun(store, LastToStart(store, job_.spec().retry_of), [&](ItemRun& run) {
    if (run.failed || feed.Skips(run.first)) return;
    if (backed_up()) job_.AwaitSync();
    if (job_.stop_token().stop_requested()) throw Cancelled();
    feed.Skip(run.first, run.count);
    run.packed = Readable(store, std::move(run.packed));
    Send(std::move(run));
  });
}

void BatchResults::Record(const Item& item, const Outcome& outcome) {
  const bool failed = outcome.ending != Ending::kSucceeded;
  const ItemResult result{
      .attempts = item.failures + 1,
      .bad_input = outcome.failure.bad_input,
      .text = failed ? std::string_view(outcome.failure.message) : outcome.output.view()};
  Bytes packed = Refusing([&] { return PackResult(result, job_.services().scratch_dir); });
  Adopt({.first = item.index, .count = 1, .failed = failed, .packed = std::move(packed)});
}

void BatchResults::Adopt(ItemRun run) {
  job_.tally().CountItems(run.failed ? 0 : run.count, run.failed ? run.count : 0);
  const uint64_t first = run.first;
  const std::optional<std::string> error = FirstError(run);
  Send(std::move(run));
  if (error) NoteFailure(first, *error);
}

bool BatchResults::backed_up() const { return job_.outbox()->weight() >= kBackedUpAtWeight; }

Outcome BatchResults::Verdict() const {
  const Progress progress = job_.outbox()->progress();
  if (progress.done < progress.total) return {Ending::kCancelled};
  if (progress.failed_items == 0) return {};
  const std::lock_guard lock(mutex_);
  return {Ending::kFailed,
          {fmt::format("{} of {} items failed; the first is item {}: {}", progress.failed_items,
                       progress.total, first_failed_ + 1, first_error_)}};
}

void BatchResults::Send(ItemRun run) {
  if (run.packed.file && !job_.spec().ephemeral)
    Refusing([&] { job_.services().store.Save(run.packed); });
  job_.outbox()->Add(std::move(run));
  if (job_.outbox()->weight() >= kReportAtWeight) job_.Report();
  job_.ReportSoon();
}

void BatchResults::NoteFailure(uint64_t index, std::string_view error) {
  {
    const std::lock_guard lock(mutex_);
    if (index < first_failed_) {
      first_failed_ = index;
      first_error_ = error;
    }
  }
  if (job_.spec().fail_fast) {
    job_.StopAttempt({Ending::kFailed, {fmt::format("item {} failed: {}", index + 1, error)}});
  }
}

}  // namespace cleave

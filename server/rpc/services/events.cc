#include "server/rpc/services/events.h"

#include <deque>
#include <iterator>

#include "cleave/base/scope_exit.h"
#include "server/rpc/services/cursor_token.h"
#include "server/rpc/services/messages.h"
#include "util/wire.h"

namespace cleave::rpc {
namespace {

constexpr size_t kPieceSize = 1 << 20;

// Cuts a batch's results into messages. Blocks.
class ItemPacker {
 public:
  ItemPacker(Engine& engine, Listener& listener, ItemPlace place)
      : engine_(engine), listener_(listener), fetched_(place.cursor), sent_(place) {}

  // An encoded JobEvent with the next results; empty when none is ready.
  std::string Next(const JobRecord& job) {
    if (runs_.empty()) {
      std::ranges::move(engine_.ReadItems(job, listener_, fetched_), std::back_inserter(runs_));
    }
    std::string event;
    while (!runs_.empty() && event.size() < kPieceSize) AppendItem(event);
    if (!event.empty() && !item_ && job.id != 0) {
      v1::JobEvent rest;
      rest.set_resume_token(MakeCursorToken({static_cast<uint64_t>(job.id), sent_.cursor.unordered,
                                             sent_.cursor.position, sent_.skip}));
      std::ignore = rest.AppendToString(&event);
    }
    return event;
  }

 private:
  // Or the next piece of a long one.
  void AppendItem(std::string& event) {
    const ItemRun& run = runs_.front();
    if (!item_) {
      if (taken_ == 0) unread_ = run.packed.view();
      item_ = TakeResult(unread_);
      ++taken_;
    }
    if (taken_ > sent_.skip) {
      AppendResult(event, run);
      if (!item_->text.empty()) return;
      sent_.skip = taken_;
    }
    item_.reset();
    if (taken_ == run.count) {
      sent_.cursor.Pass(run);
      sent_.skip = taken_ = 0;
      runs_.pop_front();
    }
  }

  void AppendResult(std::string& event, const ItemRun& run) {
    const std::string_view piece = item_->text.substr(0, kPieceSize);
    item_->text.remove_prefix(piece.size());
    result_.Clear();
    result_.set_index(run.first + taken_ - 1);
    result_.set_attempts(item_->attempts);
    result_.set_more(!item_->text.empty());
    if (run.failed) {
      result_.mutable_failure()->set_message(std::string(piece));
      result_.mutable_failure()->set_bad_input(item_->bad_input);
    } else {
      result_.mutable_output()->assign(piece);
    }
    if (run.packed.file && piece.size() == kPieceSize) DataFile::Release(piece);
    event += wire::Header(v1::JobEvent::kItemsFieldNumber, result_.ByteSizeLong());
    std::ignore = result_.AppendToString(&event);
  }

  Engine& engine_;
  Listener& listener_;
  ItemCursor fetched_;
  ItemPlace sent_;
  std::deque<ItemRun> runs_;
  // Of the first run: how many results were taken, the bytes after them, and what is unsent of the
  // last.
  uint64_t taken_ = 0;
  std::string_view unread_;
  std::optional<ItemResult> item_;
  v1::ItemResult result_;
};

// Returns when no result is ready, or when there is news of the job, so that a reader who is behind
// still sees progress.
Async SendReadyItems(Call& call, ItemPacker& packer, const JobInbox& inbox, const JobRecord& job) {
  do {
    std::string event;
    co_await call.OffLoop([&] { event = packer.Next(job); });
    if (event.empty()) break;
    co_await call.Write(ToSlice(std::move(event)));
  } while (IsFinal(job.status.state) || !inbox.has_news());
}

}  // namespace

ItemPlace StartOf(const v1::ReadItemsRequest& request, JobId id) {
  if (request.resume_token().empty()) return {.cursor = {.unordered = request.unordered()}};
  const auto numbers = ParseCursorToken(request.resume_token(), 4, "resume_token");
  if (numbers[0] != static_cast<uint64_t>(id) || (numbers[1] != 0) != request.unordered()) {
    throw std::invalid_argument("resume_token is from a call with another id or another order");
  }
  return {.cursor = {request.unordered(), numbers[2]}, .skip = numbers[3]};
}

v1::JobEvent JobEventOf(const JobRecord& job) {
  v1::JobEvent event;
  Fill(*event.mutable_job(), job);
  return event;
}

Async SendOutput(Call& call, Engine& engine, JobRecord& job, uint64_t offset, int field) {
  Bytes output;
  const ScopeExit unmap([&] {
    if (output.file) call.DestroyOffLoop(std::move(output));
  });
  co_await call.OffLoop([&] { output = engine.ReadOutput(job); });
  job.status.output.file = nullptr;
  if (offset > output.size) {
    throw std::invalid_argument("offset " + std::to_string(offset) + " is past the output's " +
                                std::to_string(output.size) + " bytes");
  }
  for (; offset < output.size; offset += kPieceSize) {
    std::string message;
    co_await call.OffLoopIf(output.file != nullptr, [&] {
      const std::string_view piece = output.view().substr(offset, kPieceSize);
      message = wire::Header(field, piece.size());
      message += piece;
      if (output.file) DataFile::Release(piece);
    });
    co_await call.Write(ToSlice(std::move(message)));
  }
}

Async SendEvents(Call& call, Backend& backend, JobInbox& inbox, JobRecord& job, ItemPlace place) {
  ItemPacker packer(backend.engine, inbox, place);
  while (true) {
    if (job.spec->batch) co_await SendReadyItems(call, packer, inbox, job);
    if (IsFinal(job.status.state)) break;
    co_await inbox.Next(call, job);
    if (!IsFinal(job.status.state)) co_await call.Write(JobEventOf(job));
  }
  if (!job.spec->batch && job.status.state == State::kSucceeded) {
    co_await SendOutput(call, backend.engine, job, 0, v1::JobEvent::kOutputFieldNumber);
  }
  co_await call.Write(JobEventOf(job));
}

}  // namespace cleave::rpc

#include <memory>

#include "cleave/base/scope_exit.h"
#include "server/rpc/services/events.h"
#include "server/rpc/services/handlers.h"
#include "server/rpc/services/intake.h"
#include "server/rpc/services/messages.h"

namespace cleave::rpc {
namespace {

struct Upload {
  Submission submission;
  bool wait = false;
  bool unordered = false;
};

// The next message arrives while one is written to disk.
Async ReceiveUpload(Call& call, Backend& backend, Upload& upload) {
  std::unique_ptr<Intake> intake;
  // Held from when the input outgrows memory.
  Quota::Slot on_disk;
  const ScopeExit abandon([&] {
    if (on_disk) call.DestroyOffLoop(std::move(intake));
  });
  v1::UploadJobRequest request;
  const auto add = [&] {
    if (!intake) {
      intake = std::make_unique<Intake>(backend.engine, request.spec(), request.input_size());
    } else if (request.has_spec()) {
      throw std::invalid_argument("only the first message of an upload may have a spec");
    }
    intake->Add(request.chunk(), request.items());
  };
  const auto finish = [&] { upload.submission = intake->Finish(); };

  co_await call.Receive(request);
  upload.wait = request.wait();
  upload.unordered = request.unordered();
  do {
    call.StartRead();
    if (!on_disk && call.bytes_received() > kMemoryLimit) on_disk = backend.uploads.Take();
    co_await call.OffLoopIf(on_disk != nullptr, add);
    co_await call.Until([&call] { return !call.reading(); });
  } while (call.TakeMessage(request));
  co_await call.ConfirmClosed();
  co_await call.OffLoopIf(on_disk != nullptr, finish);
}

// The first event gives the id and the last alone is final, so a job that was over before the
// client heard of it is first shown as it was before its end.
v1::JobEvent AcceptanceEvent(JobRecord job) {
  if (IsFinal(job.status.state)) {
    job.status = {.state = State::kQueued, .create_time = job.status.create_time};
  }
  return JobEventOf(job);
}

}  // namespace

Async UploadJob(Call& call, Backend& backend) {
  Upload upload;
  co_await ReceiveUpload(call, backend, upload);
  const Open<JobInbox> inbox(call, backend.engine);
  upload.submission.reply =
      inbox.MakeReply(upload.wait ? Interest::kChanges : Interest::kAcceptance);
  backend.engine.Submit({&upload.submission, 1});
  JobRecord job;
  co_await inbox->Next(call, job);
  if (!upload.wait) {
    co_await call.Write(JobEventOf(job));
    co_return;
  }
  co_await call.Write(AcceptanceEvent(job));
  const ItemPlace start{.cursor = {.unordered = upload.unordered}};
  co_await SendEvents(call, backend, *inbox, job, start);
}

}  // namespace cleave::rpc

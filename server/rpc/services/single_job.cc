// The unary methods whose answer comes from the engine later.
#include "server/rpc/services/handlers.h"
#include "server/rpc/services/inbox.h"
#include "server/rpc/services/intake.h"
#include "server/rpc/services/messages.h"

namespace cleave::rpc {
namespace {

Async ReplyWithNews(Call& call, JobInbox& inbox) {
  co_await call.Until([&inbox] { return inbox.has_news(); });
  call.Reply(JobWithOutput(inbox.Take()));
}

Async SubmitAndReply(Call& call, Engine& engine, Submission& submission, Interest interest) {
  const Open<JobInbox> inbox(call, engine);
  submission.reply = inbox.MakeReply(interest);
  engine.Submit({&submission, 1});
  co_await ReplyWithNews(call, *inbox);
}

}  // namespace

Async SubmitJob(Call& call, Backend& backend) {
  v1::SubmitJobRequest request;
  co_await call.Receive(request);
  Submission submission;
  const auto take = [&] { Take(backend.engine, *request.mutable_spec(), submission); };
  if (IsLarge(request.spec())) {
    co_await call.OffLoop(take);
    // The input is on disk now, and the wait may be long.
    delete request.release_spec();
  } else {
    take();
  }
  const Interest interest = request.wait() ? Interest::kResult : Interest::kAcceptance;
  co_await SubmitAndReply(call, backend.engine, submission, interest);
}

Async RetryJob(Call& call, Backend& backend) {
  v1::RetryJobRequest request;
  co_await call.Receive(request);
  Submission submission;
  co_await call.OffLoop([&] {
    submission = backend.engine.PrepareRetry(ParseJobId(request.id()), request.request_id());
  });
  co_await SubmitAndReply(call, backend.engine, submission, Interest::kAcceptance);
}

Async WaitJob(Call& call, Backend& backend) {
  v1::WaitJobRequest request;
  co_await call.Receive(request);
  const JobId id = ParseJobId(request.id());
  const Open<JobInbox> inbox(call, backend.engine);
  backend.engine.Follow(id, inbox.MakeReply(Interest::kResult));
  if (request.has_timeout()) {
    call.StartTimer(ParseDuration(request.timeout(), "timeout"));
    co_await call.Until([&] { return inbox->has_news() || !call.timing(); });
    if (!inbox->has_news()) {
      JobRecord job;
      co_await call.OffLoop([&] { job = backend.engine.Get(id); });
      call.Reply(JobWithOutput(job));
      co_return;
    }
  }
  co_await ReplyWithNews(call, *inbox);
}

Async CancelJob(Call& call, Backend& backend) {
  v1::CancelJobRequest request;
  co_await call.Receive(request);
  const Open<JobInbox> inbox(call, backend.engine);
  backend.engine.Cancel(ParseJobId(request.id()), inbox.MakeReply(Interest::kResult));
  co_await ReplyWithNews(call, *inbox);
}

}  // namespace cleave::rpc

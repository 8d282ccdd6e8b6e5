// The methods that stream an existing job.
#include "server/rpc/services/events.h"
#include "server/rpc/services/handlers.h"
#include "server/rpc/services/messages.h"

namespace cleave::rpc {
namespace {

struct LogPlace {
  uint32_t attempt = 0;
  uint64_t offset = 0;
};

// Sends the log from `place` to its present end, moving `place` there.
Async SendLog(Call& call, Engine& engine, JobId id, LogPlace& place) {
  std::vector<LogChunk> chunks;
  do {
    co_await call.OffLoop([&] { chunks = engine.ReadLog(id, place.attempt, place.offset); });
    for (LogChunk& chunk : chunks) {
      v1::ReadLogResponse response;
      response.set_attempt(chunk.attempt);
      response.set_cut_bytes(chunk.offset - (chunk.attempt == place.attempt ? place.offset : 0));
      place = {chunk.attempt, chunk.offset + chunk.text.size()};
      response.set_text(std::move(chunk.text));
      co_await call.Write(response);
    }
  } while (!chunks.empty());
}

}  // namespace

Async WatchJob(Call& call, Backend& backend) {
  v1::WatchJobRequest request;
  co_await call.Receive(request);
  const Open<JobInbox> inbox(call, backend.engine);
  backend.engine.Follow(ParseJobId(request.id()), inbox.MakeReply(Interest::kChanges));
  JobRecord job;
  do {
    co_await call.Until([&] { return inbox->has_news() && !call.writing(); });
    job = inbox->Take();
    call.StartWrite(Encode(JobWithOutput(job)));
  } while (!IsFinal(job.status.state));
}

Async DownloadOutput(Call& call, Backend& backend) {
  v1::DownloadOutputRequest request;
  co_await call.Receive(request);
  JobRecord job;
  co_await call.OffLoop([&] { job = backend.engine.Get(ParseJobId(request.id())); });
  co_await SendOutput(call, backend.engine, job, request.offset(),
                      v1::DownloadOutputResponse::kChunkFieldNumber);
}

Async ReadItems(Call& call, Backend& backend) {
  v1::ReadItemsRequest request;
  co_await call.Receive(request);
  const JobId id = ParseJobId(request.id());
  const ItemPlace start = StartOf(request, id);
  const Open<JobInbox> inbox(call, backend.engine);
  backend.engine.Follow(id, inbox.MakeReply(Interest::kChanges));
  JobRecord job;
  co_await inbox->Next(call, job);
  if (!job.spec->batch) {
    throw Refusal(Refusal::Reason::kWrongState,
                  "job " + std::to_string(id) + " is not a batch; read it with DownloadOutput");
  }
  if (!IsFinal(job.status.state)) co_await call.Write(JobEventOf(job));
  co_await SendEvents(call, backend, *inbox, job, start);
}

Async ReadLog(Call& call, Backend& backend) {
  v1::ReadLogRequest request;
  co_await call.Receive(request);
  const JobId id = ParseJobId(request.id());
  const Open<JobInbox> inbox(call, backend.engine);
  backend.engine.Follow(id, inbox.MakeReply(Interest::kChanges));
  JobRecord job;
  LogPlace place;
  do {
    co_await inbox->Next(call, job);
    co_await SendLog(call, backend.engine, id, place);
  } while (request.follow() && !IsFinal(job.status.state));
}

}  // namespace cleave::rpc

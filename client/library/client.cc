#include "cleave/client/client.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "cleave/executor/thread_pool_executor.h"
#include "client/library/connection.h"
#include "client/library/each_stream.h"
#include "client/library/events.h"
#include "client/library/follower.h"
#include "client/library/future_stream.h"
#include "client/library/messages.h"
#include "client/library/upload.h"

namespace cleave::client {
namespace {

using JobsStub = v1::Jobs::Stub;
using PoolsStub = v1::Pools::Stub;

template <typename Request>
Request ForJob(const JobId& id) {
  Request request;
  request.set_id(Text(id, "job id"));
  return request;
}

template <typename Request>
Request ForPool(const std::string& name) {
  Request request;
  request.set_name(Text(name, "pool"));
  return request;
}

template <typename Messages>
auto DecodeAll(const Messages& messages) {
  std::vector<decltype(Decode(messages[0]))> values;
  values.reserve(messages.size());
  for (const auto& message : messages) values.push_back(Decode(message));
  return values;
}

Observer AppendingTo(std::string& output) {
  return {.on_output = [&output](std::string_view piece) { output += piece; }};
}

}  // namespace

struct Client::Parts {
  explicit Parts(const Options& options)
      : connection(options),
        max_in_flight(options.max_in_flight),
        stream(connection, max_in_flight, [this](Result result, Promise<Result> promise) {
          Transfer(std::move(promise),
                   [this, result = std::move(result)] { return WithOutput(result); });
        }) {}

  // A continuation on either side may submit to the other. Transfers end first, while the stream
  // still takes jobs, and the stream's thread does any later ones itself.
  ~Parts() {
    transfers.Shutdown();
    transfers.AwaitTermination();
  }

  template <typename Source>
  Job Send(const JobSpec& spec, Source source, const Observer& observer, bool wait) {
    v1::UploadJobRequest first;
    Encode(spec, *first.mutable_spec());
    connection.Identify(*first.mutable_spec());
    if (std::is_same_v<Source, Items>) {
      first.mutable_spec()->mutable_batch()->set_fail_fast(spec.fail_fast);
    }
    first.set_wait(wait);
    first.set_unordered(observer.unordered);
    Upload upload(std::move(first), std::move(source));
    return Follower(connection, observer).Submit(upload, wait, RepeatFor(spec));
  }

  Result SendLarge(const JobSpec& spec, std::string_view input, bool wait) {
    std::string output;
    Job job = Send(spec, Input::FromBytes(input), AppendingTo(output), wait);
    return {std::move(job.id), job.state, std::move(output), std::move(job.failure)};
  }

  Result WithOutput(Result result) {
    const Observer observer = AppendingTo(result.output);
    Follower(connection, observer).Follow(result.id);
    return result;
  }

  void Transfer(Promise<Result> promise, std::function<Result()> work) {
    Task task = [promise = std::move(promise), work = std::move(work)] { promise.SetWith(work); };
    if (!transfers.TryExecute(task)) task();
  }

  Future<Result> Start(const JobSpec& spec, std::string_view input, bool wait) {
    if (input.size() <= kMessageBytes) return stream.Start(spec, input, wait);
    const Promise<Result> promise;
    Transfer(promise, [this, spec, input = std::string(input), wait] {
      return SendLarge(spec, input, wait);
    });
    return promise.future();
  }

  Connection connection;
  const size_t max_in_flight;
  // For futures whose input or output does not fit the stream. Past its threads the caller does
  // the work, which bounds the copies of large inputs.
  ThreadPoolExecutor transfers{
      {.name = "cleave", .core_threads = 0, .max_threads = 32, .queue = {QueueType::kSynchronous}}};
  FutureStream stream;
};

Client::Client(const Options& options) : parts_(std::make_unique<Parts>(options)) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

Future<Result> Client::RunAsync(const JobSpec& spec, std::string_view input) {
  return parts_->Start(spec, input, /*wait=*/true);
}

Future<Result> Client::SubmitAsync(const JobSpec& spec, std::string_view input) {
  return parts_->Start(spec, input, /*wait=*/false);
}

void Client::RunEach(const JobSpec& spec, Items inputs, const EachObserver& observer) {
  const auto run = [&](std::string_view input) { return Run(spec, input); };
  const auto with_output = [&](Result result) { return parts_->WithOutput(std::move(result)); };
  EachStream(parts_->connection, parts_->max_in_flight, std::move(inputs), observer,
             {run, with_output})
      .Run(spec);
}

Result Client::Run(const JobSpec& spec, std::string_view input) {
  if (input.size() > kMessageBytes) return parts_->SendLarge(spec, input, /*wait=*/true);
  Connection& connection = parts_->connection;
  v1::SubmitJobRequest request;
  Encode(spec, *request.mutable_spec());
  connection.Identify(*request.mutable_spec());
  request.mutable_spec()->mutable_input()->assign(input);
  request.set_wait(true);
  v1::Job job;
  connection.Persist(RepeatFor(spec), [&](grpc::ClientContext& context, Node& node) {
    grpc::Status status;
    Events events;
    const auto call =
        std::get<JobsStub>(node.stubs).AsyncSubmitJob(&context, request, events.queue());
    call->Finish(&job, &status, &status);
    events.NextSoon(internal::kShortWait);
    return status;
  });
  Result result = TakeResult(job);
  if (result.output.size() < job.output_size()) return parts_->WithOutput(std::move(result));
  return result;
}

Job Client::Run(const JobSpec& spec, Input input, const Observer& observer) {
  return parts_->Send(spec, std::move(input), observer, /*wait=*/true);
}

Job Client::RunBatch(const JobSpec& spec, Items items, const Observer& observer) {
  return parts_->Send(spec, std::move(items), observer, /*wait=*/true);
}

Job Client::Submit(const JobSpec& spec, Input input, const Observer& observer) {
  return parts_->Send(spec, std::move(input), observer, /*wait=*/false);
}

Job Client::SubmitBatch(const JobSpec& spec, Items items, const Observer& observer) {
  return parts_->Send(spec, std::move(items), observer, /*wait=*/false);
}

Job Client::Get(const JobId& id) {
  return Decode(parts_->connection.Call(&JobsStub::GetJob, ForJob<v1::GetJobRequest>(id)));
}

Job Client::Wait(const JobId& id, Duration timeout) {
  auto request = ForJob<v1::WaitJobRequest>(id);
  const Deadline deadline = DeadlineAfter(timeout);
  v1::Job job;
  parts_->connection.Persist(Repeat::kYes, [&](grpc::ClientContext& context, Node& node) {
    if (deadline != kNever) {
      Encode(std::max(deadline - Clock::now(), Duration(1)), *request.mutable_timeout());
    }
    return node.jobs().WaitJob(&context, request, &job);
  });
  return Decode(job);
}

Job Client::Follow(const JobId& id, const Observer& observer) {
  return Follower(parts_->connection, observer).Follow(Text(id, "job id"));
}

void Client::ReadLog(const JobId& id, bool follow,
                     const std::function<void(const LogChunk&)>& on_chunk) {
  auto request = ForJob<v1::ReadLogRequest>(id);
  request.set_follow(follow);
  // An attempt, and an offset in its log. Every call starts from the top.
  using Place = std::pair<uint32_t, uint64_t>;
  Place shown;
  parts_->connection.Persist(Repeat::kYes, [&](grpc::ClientContext& context, Node& node) {
    const auto stream = node.jobs().ReadLog(&context, request);
    Place end;
    for (v1::ReadLogResponse message; stream->Read(&message);) {
      LogChunk chunk{message.attempt(), message.cut_bytes(), message.text()};
      const Place start(chunk.attempt,
                        (chunk.attempt == end.first ? end.second : 0) + chunk.cut_bytes);
      end = {start.first, start.second + chunk.text.size()};
      if (end <= shown) continue;
      if (start < shown) chunk = {chunk.attempt, 0, chunk.text.substr(shown.second - start.second)};
      shown = end;
      on_chunk(chunk);
    }
    return stream->Finish();
  });
}

bool Client::List(const JobFilter& filter, size_t limit,
                  const std::function<void(std::span<const Job>)>& on_page) {
  constexpr size_t kLargestPage = 1000;
  v1::ListJobsRequest request;
  Encode(filter, request);
  while (limit > 0) {
    request.set_page_size(std::min(limit, kLargestPage));
    const v1::ListJobsResponse page = parts_->connection.Call(&JobsStub::ListJobs, request);
    if (!page.jobs().empty()) on_page(DecodeAll(page.jobs()));
    if (page.next_page_token().empty()) return false;
    limit -= std::min<size_t>(limit, page.jobs_size());
    request.set_page_token(page.next_page_token());
  }
  return true;
}

Job Client::Cancel(const JobId& id) {
  return Decode(parts_->connection.Call(&JobsStub::CancelJob, ForJob<v1::CancelJobRequest>(id)));
}

Job Client::Retry(const JobId& id, const std::string& request_id) {
  auto request = ForJob<v1::RetryJobRequest>(id);
  request.set_request_id(Text(request_id, "request id"));
  if (request_id.empty()) parts_->connection.NewRequestId(*request.mutable_request_id());
  return Decode(parts_->connection.Call(&JobsStub::RetryJob, request));
}

void Client::Delete(const JobId& id) {
  const auto request = ForJob<v1::DeleteJobRequest>(id);
  int attempts = 0;
  parts_->connection.Persist(Repeat::kYes, [&](grpc::ClientContext& context, Node& node) {
    google::protobuf::Empty response;
    const grpc::Status status = node.jobs().DeleteJob(&context, request, &response);
    // An attempt that was cut off may have done it.
    return ++attempts > 1 && status.error_code() == grpc::NOT_FOUND ? grpc::Status::OK : status;
  });
}

std::vector<Kind> Client::Kinds() {
  return DecodeAll(parts_->connection.Call(&JobsStub::ListKinds, {}).kinds());
}

std::vector<Pool> Client::Pools() {
  return DecodeAll(parts_->connection.Call(&PoolsStub::ListPools, {}).pools());
}

Pool Client::GetPool(const std::string& name) {
  return Decode(parts_->connection.Call(&PoolsStub::GetPool, ForPool<v1::GetPoolRequest>(name)));
}

Pool Client::UpdatePool(const std::string& name, const PoolChange& change) {
  v1::UpdatePoolRequest request;
  request.mutable_pool()->set_name(Text(name, "pool"));
  Encode(change, request);
  return Decode(parts_->connection.Call(&PoolsStub::UpdatePool, request));
}

Pool Client::PausePool(const std::string& name) {
  return Decode(
      parts_->connection.Call(&PoolsStub::PausePool, ForPool<v1::PausePoolRequest>(name)));
}

Pool Client::ResumePool(const std::string& name) {
  return Decode(
      parts_->connection.Call(&PoolsStub::ResumePool, ForPool<v1::ResumePoolRequest>(name)));
}

ServerStatus Client::Status() {
  const v1::ServerStatus status = parts_->connection.Call(&v1::Server::Stub::GetStatus, {});
  return {status.version(), status.problem()};
}

void Client::Backup(const std::string& directory) {
  v1::BackupRequest request;
  request.set_directory(Text(directory, "folder"));
  parts_->connection.Call(&v1::Server::Stub::Backup, request, Repeat::kNo);
}

const std::string& Client::address() const { return parts_->connection.address(); }

}  // namespace cleave::client

// The least that a unary gRPC call can cost: an echo on one completion queue.
//
//   grpc-echo ADDRESS          serves
//   grpc-echo ADDRESS CALLS    prints the median seconds of that many calls

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include <grpcpp/grpcpp.h>

#include "cleave/v1/jobs.grpc.pb.h"
#include "util/grpc_tuning.h"

namespace {

using cleave::v1::Job;
using cleave::v1::Jobs;
using cleave::v1::SubmitJobRequest;

struct EchoCall {
  grpc::ServerContext context;
  SubmitJobRequest request;
  grpc::ServerAsyncResponseWriter<Job> writer{&context};
  bool answered = false;
};

void Serve(const std::string& address) {
  cleave::TuneGrpc();  // As in cleaved.
  Jobs::WithAsyncMethod_SubmitJob<Jobs::Service> service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials()).RegisterService(&service);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  const auto queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  const auto expect_call = [&] {
    auto* const call = new EchoCall;
    service.RequestSubmitJob(&call->context, &call->request, &call->writer, queue.get(),
                             queue.get(), call);
  };
  expect_call();
  void* tag = nullptr;
  for (bool ok = false; queue->Next(&tag, &ok);) {
    auto* const call = static_cast<EchoCall*>(tag);
    if (call->answered) {
      delete call;
      continue;
    }
    Job job;
    job.set_output(call->request.spec().input());
    call->answered = true;
    call->writer.Finish(job, grpc::Status::OK, call);
    expect_call();
  }
}

int TimeCalls(const std::string& address, size_t calls) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  Jobs::Stub stub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  SubmitJobRequest request;
  request.mutable_spec()->set_input(std::string(32, 'x'));
  std::vector<double> seconds;
  while (seconds.size() < calls) {
    const auto start = std::chrono::steady_clock::now();
    {
      grpc::ClientContext context;
      Job job;
      if (!stub.SubmitJob(&context, request, &job).ok() || job.output() != request.spec().input()) {
        return 1;
      }
    }
    seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(seconds);
  std::printf("%.9f\n", seconds[calls / 2]);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3) return TimeCalls(argv[1], std::stoul(argv[2]));
  if (argc == 2) Serve(argv[1]);
  return 2;
}

#include "server/rpc/methods.h"

#include <algorithm>

#include "server/rpc/services/handlers.h"

namespace cleave::rpc {
namespace {

template <typename Request, typename Response>
Async AnswerWith(Response (*answer)(Engine&, const Request&), bool blocks, Call& call,
                 Engine& engine) {
  Request request;
  co_await call.Receive(request);
  Response response;
  co_await call.OffLoopIf(blocks, [&] { response = answer(engine, request); });
  call.Reply(response);
}

// A unary method that is a plain function, run on the loop.
template <auto kAnswer>
Async Quick(Call& call, Backend& backend) {
  return AnswerWith(kAnswer, /*blocks=*/false, call, backend.engine);
}

// The same for one that may wait for the disk.
template <auto kAnswer>
Async Blocking(Call& call, Backend& backend) {
  return AnswerWith(kAnswer, /*blocks=*/true, call, backend.engine);
}

Async Unimplemented(Call& call, Backend& /*backend*/) {
  throw RpcError(grpc::UNIMPLEMENTED, "UNKNOWN_METHOD",
                 "this server has no method " + Quote(call.context().method()));
}

constexpr Method kMethods[] = {
    {"/cleave.v1.Jobs/SubmitJob", Role::kSubmit, SubmitJob},
    {"/cleave.v1.Jobs/StreamJobs", Role::kSubmit, StreamJobs},
    {"/cleave.v1.Jobs/UploadJob", Role::kSubmit, UploadJob},
    {"/cleave.v1.Jobs/GetJob", Role::kSubmit, Blocking<GetJob>},
    {"/cleave.v1.Jobs/WaitJob", Role::kSubmit, WaitJob},
    {"/cleave.v1.Jobs/WatchJob", Role::kSubmit, WatchJob},
    {"/cleave.v1.Jobs/DownloadOutput", Role::kSubmit, DownloadOutput},
    {"/cleave.v1.Jobs/ReadItems", Role::kSubmit, ReadItems},
    {"/cleave.v1.Jobs/ReadLog", Role::kSubmit, ReadLog},
    {"/cleave.v1.Jobs/ListJobs", Role::kSubmit, Blocking<ListJobs>},
    {"/cleave.v1.Jobs/CancelJob", Role::kSubmit, CancelJob},
    {"/cleave.v1.Jobs/RetryJob", Role::kSubmit, RetryJob},
    {"/cleave.v1.Jobs/DeleteJob", Role::kAdmin, Blocking<DeleteJob>},
    {"/cleave.v1.Jobs/ListKinds", Role::kSubmit, Quick<ListKinds>},

    {"/cleave.v1.Pools/ListPools", Role::kSubmit, Quick<ListPools>},
    {"/cleave.v1.Pools/GetPool", Role::kSubmit, Quick<GetPool>},
    {"/cleave.v1.Pools/UpdatePool", Role::kAdmin, Blocking<UpdatePool>},
    {"/cleave.v1.Pools/PausePool", Role::kAdmin, Blocking<PausePool>},
    {"/cleave.v1.Pools/ResumePool", Role::kAdmin, Blocking<ResumePool>},

    {"/cleave.v1.Server/GetStatus", Role::kSubmit, Quick<GetStatus>},
    {"/cleave.v1.Server/Backup", Role::kAdmin, Blocking<Backup>},

    // Probes and load balancers carry no credentials.
    {"/grpc.health.v1.Health/Check", Role::kNone, CheckHealth},
    {"/grpc.health.v1.Health/Watch", Role::kSubmit, WatchHealth},
    {"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", Role::kSubmit, Reflect},
    {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", Role::kSubmit, Reflect},

    {"/unknown", Role::kSubmit, Unimplemented},
};

}  // namespace

std::span<const Method> Methods() { return kMethods; }

const Method& FindMethod(std::string_view path) {
  return *std::ranges::find(std::begin(kMethods), std::end(kMethods) - 1, path, &Method::path);
}

}  // namespace cleave::rpc

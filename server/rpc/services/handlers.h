// What each method does. server/rpc/methods.cc says who may call it, and on which thread it runs.
// A handler refuses by throwing.
#pragma once

#include <google/protobuf/empty.pb.h>

#include "cleave/v1/jobs.pb.h"
#include "cleave/v1/pools.pb.h"
#include "cleave/v1/server.pb.h"
#include "server/jobs/engine.h"
#include "server/rpc/services/quota.h"
#include "server/rpc/transport/call.h"

namespace cleave::rpc {

// What all calls share.
struct Backend {
  Engine& engine;
  Quota calls;
  // Of callers without a role, who must not use up the share of those with one.
  Quota anonymous_calls;
  Quota uploads;
  uint64_t reply_buffer;
};

// single_job.cc
Async SubmitJob(Call& call, Backend& backend);
Async WaitJob(Call& call, Backend& backend);
Async CancelJob(Call& call, Backend& backend);
Async RetryJob(Call& call, Backend& backend);

// stream_jobs.cc
Async StreamJobs(Call& call, Backend& backend);

// upload_job.cc
Async UploadJob(Call& call, Backend& backend);

// follow.cc
Async WatchJob(Call& call, Backend& backend);
Async DownloadOutput(Call& call, Backend& backend);
Async ReadItems(Call& call, Backend& backend);
Async ReadLog(Call& call, Backend& backend);

// catalog.cc
v1::Job GetJob(Engine& engine, const v1::GetJobRequest& request);
v1::ListJobsResponse ListJobs(Engine& engine, const v1::ListJobsRequest& request);
google::protobuf::Empty DeleteJob(Engine& engine, const v1::DeleteJobRequest& request);
v1::ListKindsResponse ListKinds(Engine& engine, const v1::ListKindsRequest& request);
v1::ServerStatus GetStatus(Engine& engine, const v1::GetStatusRequest& request);
v1::BackupResponse Backup(Engine& engine, const v1::BackupRequest& request);

// pools.cc
v1::ListPoolsResponse ListPools(Engine& engine, const v1::ListPoolsRequest& request);
v1::Pool GetPool(Engine& engine, const v1::GetPoolRequest& request);
v1::Pool UpdatePool(Engine& engine, const v1::UpdatePoolRequest& request);
v1::Pool PausePool(Engine& engine, const v1::PausePoolRequest& request);
v1::Pool ResumePool(Engine& engine, const v1::ResumePoolRequest& request);

// standard.cc
Async CheckHealth(Call& call, Backend& backend);
Async WatchHealth(Call& call, Backend& backend);
Async Reflect(Call& call, Backend& backend);

}  // namespace cleave::rpc

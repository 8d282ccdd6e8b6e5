// Looking up jobs, kinds and the server itself.
#include <algorithm>
#include <array>

#include "server/rpc/services/cursor_token.h"
#include "server/rpc/services/handlers.h"
#include "server/rpc/services/messages.h"

namespace cleave::rpc {

v1::Job GetJob(Engine& engine, const v1::GetJobRequest& request) {
  return JobWithOutput(engine.Get(ParseJobId(request.id())));
}

v1::ListJobsResponse ListJobs(Engine& engine, const v1::ListJobsRequest& request) {
  JobQuery query{.pool = request.pool(),
                 .kind = request.kind(),
                 .labels = {request.labels().begin(), request.labels().end()}};
  if (request.state() != v1::JOB_STATE_UNSPECIFIED) {
    query.state = FromWire(request.state(), "state", kStateNames);
  }
  if (request.page_size() > 0) query.limit = std::min(request.page_size(), 1000U);
  if (!request.page_token().empty()) {
    query.before = static_cast<JobId>(ParseCursorToken(request.page_token(), 1, "page_token")[0]);
  }

  JobPage page = engine.List(query);
  v1::ListJobsResponse response;
  size_t size = 0;
  for (const JobRecord& job : page.jobs) {
    v1::Job& out = *response.add_jobs();
    Fill(out, job);
    size += out.ByteSizeLong();
    if (size > kMaxMessageSize / 2) {
      page.next = job.id;
      break;
    }
  }
  if (page.next != 0) {
    response.set_next_page_token(MakeCursorToken({static_cast<uint64_t>(page.next)}));
  }
  return response;
}

google::protobuf::Empty DeleteJob(Engine& engine, const v1::DeleteJobRequest& request) {
  engine.Delete(ParseJobId(request.id()));
  return {};
}

v1::ListKindsResponse ListKinds(Engine& engine, const v1::ListKindsRequest& /*request*/) {
  constexpr std::array kTypes = {"builtin", "command", "worker", "plugin"};
  static_assert(kTypes.size() == std::variant_size_v<decltype(KindConfig::body)>);
  v1::ListKindsResponse response;
  for (const auto& [config, kind] : engine.kinds()) {
    const KindInfo info = kind->Describe();
    v1::Kind& out = *response.add_kinds();
    out.set_name(config.name);
    out.set_pool(config.pool);
    out.set_type(kTypes[config.body.index()]);
    // These come from files, and one byte that is not UTF-8 would spoil the whole message.
    out.set_description(
        Printable(config.description.empty() ? info.description : config.description));
    for (const ParamInfo& param : info.params) {
      v1::Param& described = *out.add_params();
      described.set_name(Printable(param.name));
      described.set_description(Printable(param.description));
      if (param.default_value) described.set_default_value(Printable(*param.default_value));
    }
  }
  return response;
}

v1::ServerStatus GetStatus(Engine& engine, const v1::GetStatusRequest& /*request*/) {
  v1::ServerStatus status;
  status.set_version(CLEAVE_VERSION);
  if (const auto problem = engine.problem()) status.set_problem(problem->what());
  return status;
}

v1::BackupResponse Backup(Engine& engine, const v1::BackupRequest& request) {
  const std::filesystem::path directory = request.directory();
  if (!directory.is_absolute() || request.directory().find('\0') != std::string::npos) {
    throw std::invalid_argument(Quote(request.directory()) + " is not an absolute path");
  }
  engine.Backup(directory);
  return {};
}

}  // namespace cleave::rpc

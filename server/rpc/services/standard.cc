// gRPC's standard health and reflection. The library's own would bring threads of their own, and
// would not ask who is calling.
#include <algorithm>
#include <array>

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include "grpc/health/v1/health.pb.h"
#include "grpc/reflection/v1/reflection.pb.h"
#include "server/rpc/services/handlers.h"

namespace cleave::rpc {
namespace {

namespace health = grpc::health::v1;
namespace reflection = grpc::reflection::v1;
using google::protobuf::FileDescriptor;

constexpr std::array kServices = {"cleave.v1.Jobs", "cleave.v1.Pools", "cleave.v1.Server",
                                  "grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection"};

health::HealthCheckResponse HealthOf(const Engine& engine, const std::string& service) {
  health::HealthCheckResponse response;
  if (!service.empty() && std::ranges::count(kServices, service) == 0) {
    response.set_status(response.SERVICE_UNKNOWN);
  } else {
    response.set_status(engine.problem() ? response.NOT_SERVING : response.SERVING);
  }
  return response;
}

// `file` first, then all that it imports, each once.
void AddWithImports(const FileDescriptor* file, std::vector<const FileDescriptor*>& files) {
  if (std::ranges::count(files, file) > 0) return;
  files.push_back(file);
  for (int i = 0; i < file->dependency_count(); ++i) AddWithImports(file->dependency(i), files);
}

const FileDescriptor* FindFile(const reflection::ServerReflectionRequest& request) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  if (request.has_file_by_filename()) return pool.FindFileByName(request.file_by_filename());
  // The pool finds a method only once it has loaded the file of its service.
  for (const char* service : kServices) std::ignore = pool.FindServiceByName(service);
  return pool.FindFileContainingSymbol(request.file_containing_symbol());
}

reflection::ServerReflectionResponse Describe(const reflection::ServerReflectionRequest& request) {
  reflection::ServerReflectionResponse response;
  *response.mutable_original_request() = request;
  if (request.has_list_services()) {
    for (const char* service : kServices) {
      response.mutable_list_services_response()->add_service()->set_name(service);
    }
  } else if (const FileDescriptor* found = FindFile(request)) {
    std::vector<const FileDescriptor*> files;
    AddWithImports(found, files);
    for (const FileDescriptor* file : files) {
      google::protobuf::FileDescriptorProto proto;
      file->CopyTo(&proto);
      file->CopyJsonNameTo(&proto);
      response.mutable_file_descriptor_response()->add_file_descriptor_proto(
          proto.SerializeAsString());
    }
  } else {
    response.mutable_error_response()->set_error_code(grpc::NOT_FOUND);
    response.mutable_error_response()->set_error_message("there is no such file or symbol");
  }
  return response;
}

}  // namespace

Async CheckHealth(Call& call, Backend& backend) {
  health::HealthCheckRequest request;
  co_await call.Receive(request);
  const auto response = HealthOf(backend.engine, request.service());
  if (response.status() == response.SERVICE_UNKNOWN) {
    throw Refusal(Refusal::Reason::kNotFound, "there is no service " + Quote(request.service()));
  }
  call.Reply(response);
}

Async WatchHealth(Call& call, Backend& backend) {
  health::HealthCheckRequest request;
  co_await call.Receive(request);
  health::HealthCheckResponse sent;
  while (true) {
    const auto latest = HealthOf(backend.engine, request.service());
    if (latest.status() != sent.status()) {
      sent = latest;
      co_await call.Write(sent);
    }
    call.StartTimer(std::chrono::milliseconds(500));
    co_await call.Until([&call] { return !call.timing(); });
  }
}

Async Reflect(Call& call, Backend& /*backend*/) {
  reflection::ServerReflectionRequest request;
  while (true) {
    call.StartRead();
    co_await call.Until([&call] { return !call.reading(); });
    if (!call.TakeMessage(request)) break;
    co_await call.Write(Describe(request));
  }
}

}  // namespace cleave::rpc

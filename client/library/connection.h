// The channel to one server, and the rule for calls that lose it. For any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include "cleave/base/function_ref.h"
#include "cleave/client/client.h"
#include "cleave/v1/jobs.grpc.pb.h"
#include "cleave/v1/pools.grpc.pb.h"
#include "cleave/v1/server.grpc.pb.h"
#include "client/library/endpoint.h"

namespace cleave::client {

// Whether a call may be made again when it is not known to have failed.
enum class Repeat : bool { kNo, kYes };

inline Repeat RepeatFor(const JobSpec& spec) { return spec.ephemeral ? Repeat::kNo : Repeat::kYes; }

class Connection {
 public:
  // Throws unless the server answers and accepts the credentials.
  explicit Connection(Options options);

  // Makes the call in `attempt` until it succeeds, waiting out restarts of the server. Throws the
  // error for any other status. The call is cancelled if `attempt` throws.
  void Persist(Repeat repeat, FunctionRef<grpc::Status(grpc::ClientContext&)> attempt);

  // Persists with a unary method.
  template <typename Stub, typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request, Repeat repeat = Repeat::kYes) {
    Response response;
    Persist(repeat, [&](grpc::ClientContext& context) {
      return (std::get<Stub>(stubs_).*method)(&context, request, &response);
    });
    return response;
  }

  // Gives a durable job that has no request id a new one.
  void Identify(v1::JobSpec& spec);
  void NewRequestId(std::string& id);

  // The error for a job or request that an outage has ended.
  Unavailable Lost() const;

  const std::string& address() const { return endpoint_.address; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  v1::Jobs::Stub& jobs() { return std::get<v1::Jobs::Stub>(stubs_); }

 private:
  void Prepare(grpc::ClientContext& context) const;
  void Greet();
  void AwaitServer(Deadline deadline);

  const Options options_;
  const Endpoint endpoint_;
  const std::shared_ptr<grpc::Channel> channel_;
  std::tuple<v1::Jobs::Stub, v1::Pools::Stub, v1::Server::Stub> stubs_;
  // A server that was already refusing jobs when first met is not waited for.
  std::atomic<bool> served_{false};

  const std::string request_prefix_;
  std::atomic<uint64_t> requests_{0};
};

}  // namespace cleave::client

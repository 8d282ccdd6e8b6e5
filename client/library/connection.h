// The way to a server, or to any of its nodes, and the rule for calls that lose it. For any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include <grpcpp/client_context.h>

#include "cleave/base/function_ref.h"
#include "cleave/client/client.h"
#include "cleave/v1/jobs.grpc.pb.h"
#include "client/library/endpoint.h"
#include "client/library/nodes.h"

namespace cleave::client {

// Whether a call may be made again when it is not known to have failed.
enum class Repeat : bool { kNo, kYes };

inline Repeat RepeatFor(const JobSpec& spec) { return spec.ephemeral ? Repeat::kNo : Repeat::kYes; }

class Connection {
 public:
  // Makes one call. The call is cancelled if it throws.
  using Attempt = FunctionRef<grpc::Status(grpc::ClientContext&, Node&)>;

  // Throws unless a node answers and accepts the credentials.
  explicit Connection(Options options);

  // Attempts a call about jobs until it succeeds, moving to other nodes and waiting out restarts.
  // Throws the error for any status but an outage.
  void Persist(Repeat repeat, Attempt attempt) { Persist(job_nodes_, repeat, attempt); }

  // Persists with a unary method.
  template <typename Stub, typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request, Repeat repeat = Repeat::kYes) {
    Response response;
    Nodes& nodes = std::is_same_v<Stub, v1::Jobs::Stub> ? job_nodes_ : other_nodes_;
    Persist(nodes, repeat, [&](grpc::ClientContext& context, Node& node) {
      return (std::get<Stub>(node.stubs).*method)(&context, request, &response);
    });
    return response;
  }

  // Gives a durable job that has no request id a new one.
  void Identify(v1::JobSpec& spec);
  void NewRequestId(std::string& id);

  // The error for a job or request that an outage has ended.
  Unavailable Lost() const;

  // Whether another node might stand in for one that is shutting down.
  bool has_stand_ins() const;
  const std::string& address() const { return endpoint_.server; }

 private:
  void Persist(Nodes& nodes, Repeat repeat, Attempt attempt);
  void Prepare(grpc::ClientContext& context) const;
  void Greet();

  const Options options_;
  const Endpoint endpoint_;
  Nodes job_nodes_;
  // Pools and health belong to one node, so their calls do not wander.
  Nodes other_nodes_;
  // A server that was already refusing jobs when first met is not waited for.
  std::atomic<bool> served_{false};

  const std::string request_prefix_;
  std::atomic<uint64_t> requests_{0};
};

}  // namespace cleave::client

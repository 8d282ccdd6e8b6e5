// The channels to a server's addresses, and the choice among them. For any thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <tuple>
#include <utility>

#include <grpcpp/channel.h>

#include "cleave/base/time.h"
#include "cleave/v1/jobs.grpc.pb.h"
#include "cleave/v1/pools.grpc.pb.h"
#include "cleave/v1/server.grpc.pb.h"
#include "client/library/endpoint.h"

namespace cleave::client {

// One address, which may be a DNS name with several machines behind it.
struct Node {
  explicit Node(std::shared_ptr<grpc::Channel> channel)
      : channel(std::move(channel)), stubs(this->channel, this->channel, this->channel) {}

  v1::Jobs::Stub& jobs() { return std::get<v1::Jobs::Stub>(stubs); }

  // Has calls go elsewhere for a while, if they can.
  void Avoid();

  const std::shared_ptr<grpc::Channel> channel;
  std::tuple<v1::Jobs::Stub, v1::Pools::Stub, v1::Server::Stub> stubs;
  std::atomic<Deadline> avoided_until{};
};

class Nodes {
 public:
  // Balanced calls take the nodes in turn, from a random one. Others take the first that works.
  Nodes(const Endpoint& endpoint, bool balanced);

  // The node whose turn is `later` turns away, whatever its state.
  Node& Upcoming(size_t later) { return nodes_[(turn_ + later) % nodes_.size()]; }
  size_t size() const { return nodes_.size(); }

  // The next node that is connected, or soon is, and is not avoided. Null if there is none.
  Node* Choose();
  // Any node that is connected, or null if none is by the deadline.
  Node* Await(Deadline deadline);

 private:
  const bool balanced_;
  std::deque<Node> nodes_;
  std::atomic<size_t> turn_{0};
};

}  // namespace cleave::client

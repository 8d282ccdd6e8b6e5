#include "client/library/nodes.h"

#include <chrono>
#include <random>

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

namespace cleave::client {
namespace {

constexpr std::chrono::seconds kAvoidTime{5};
// How long a call waits for one node to connect before it tries the next.
constexpr std::chrono::seconds kConnectTime{1};

std::shared_ptr<grpc::Channel> OpenChannel(const Address& address, const Endpoint& endpoint,
                                           bool balanced) {
  grpc::ChannelArguments arguments;
  if (balanced && address.transport != Transport::kSocket) {
    arguments.SetLoadBalancingPolicyName("round_robin");
  }
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Connection decides what is repeated, and gRPC's own retries would keep a copy of each message.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // Notices a server that has vanished during a long wait.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);

  auto credentials = grpc::InsecureChannelCredentials();
  if (address.transport == Transport::kTls) {
    credentials = grpc::SslCredentials({endpoint.ca, endpoint.key, endpoint.cert});
    if (!endpoint.server_name.empty()) arguments.SetSslTargetNameOverride(endpoint.server_name);
  }
  return grpc::CreateCustomChannel(address.target, credentials, arguments);
}

bool Connect(grpc::Channel& channel) {
  const auto deadline = std::chrono::system_clock::now() + kConnectTime;
  while (true) {
    const grpc_connectivity_state state = channel.GetState(/*try_to_connect=*/true);
    if (state == GRPC_CHANNEL_READY) return true;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE) return false;
    if (!channel.WaitForStateChange(state, deadline)) return false;
  }
}

}  // namespace

void Node::Avoid() { avoided_until = DeadlineAfter(kAvoidTime); }

Nodes::Nodes(const Endpoint& endpoint, bool balanced) : balanced_(balanced) {
  for (const Address& address : endpoint.addresses) {
    nodes_.emplace_back(OpenChannel(address, endpoint, balanced));
  }
  if (balanced) turn_ = std::random_device()();
}

Node* Nodes::Choose() {
  const size_t turn = balanced_ ? turn_++ : 0;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    Node& node = nodes_[(turn + i) % nodes_.size()];
    if (Clock::now() < node.avoided_until.load()) continue;
    if (Connect(*node.channel)) return &node;
    node.Avoid();
  }
  return nullptr;
}

Node* Nodes::Await(Deadline deadline) {
  constexpr std::chrono::milliseconds kSlice{50};
  const size_t turn = balanced_ ? turn_++ : 0;
  do {
    for (size_t i = 0; i < nodes_.size(); ++i) {
      Node& node = nodes_[(turn + i) % nodes_.size()];
      // gRPC makes progress with a connection only while some thread waits in it.
      if (node.channel->WaitForConnected(std::chrono::system_clock::now() + kSlice)) {
        node.avoided_until = Deadline();
        return &node;
      }
    }
  } while (Clock::now() < deadline);
  return nullptr;
}

}  // namespace cleave::client

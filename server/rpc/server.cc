#include "server/rpc/server.h"

#include <algorithm>
#include <climits>
#include <list>
#include <map>

#include <grpc/grpc.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include "cleave/base/cpus.h"
#include "cleave/executor/thread_pool_executor.h"
#include "server/rpc/access/rotating_tls.h"
#include "server/rpc/services/handlers.h"
#include "server/rpc/shard.h"
#include "server/rpc/transport/acceptor.h"
#include "server/rpc/transport/library_log.h"

namespace cleave {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, rpc::kStatusCodes> kCodeNames = {
    "OK",        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
    "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
    "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
    "DATA_LOSS", "UNAUTHENTICATED"};

void Tune(grpc::ServerBuilder& builder, const RpcLimits& limits) {
  builder.SetMaxReceiveMessageSize(rpc::kMaxMessageSize);
  // A compressed request is inflated before its size is checked.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);

  // Above limits.calls, whose refusal says why; at this bound a client just waits.
  const int streams = static_cast<int>(std::min<size_t>(limits.calls, INT_MAX / 2)) + 100;
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, streams);
  builder.AddChannelArgument("grpc.server.max_pending_requests", streams);
  builder.AddChannelArgument("grpc.server.max_pending_requests_hard_limit", streams);

  const auto set = [&builder](const char* name, std::chrono::milliseconds time) {
    builder.AddChannelArgument(name, static_cast<int>(time.count()));
  };
  set(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20s);
  // Notices a vanished client. One that is only busy, or stopped at a terminal, has time to answer.
  set(GRPC_ARG_KEEPALIVE_TIME_MS, 1min);
  set(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 2min);
  set("grpc.http2.ping_timeout_ms", 2min);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Lets clients ping through a long wait, and probes a connection that has no call.
  set(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 4s);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
}

}  // namespace

void CheckCredentials(const RpcConfig& config) { rpc::ReadCredentials(config); }

struct RpcServer::Parts {
  Parts(const RpcLimits& limits, std::filesystem::path data_dir, Engine& engine)
      : data_dir(std::move(data_dir)),
        backend{.engine = engine,
                .calls = {"calls (limits.calls)", limits.calls},
                .anonymous_calls = {"calls without credentials", 256},
                .uploads = {"uploads (limits.uploads)", limits.uploads},
                .reply_buffer = limits.reply_buffer} {
    rpc::RouteLibraryLogs();
    // Never undone: gRPC's shutdown would wait for ever for a thread that it once failed to start.
    grpc_init();
  }

  ~Parts() {
    if (server) server->Shutdown(std::chrono::system_clock::time_point());
    // The server refers to the shards' queues, and may go only after their last call.
    for (rpc::Shard& shard : shards) shard.Join();
    blocking.Shutdown();
    blocking.AwaitTermination();
    doors.clear();
    server.reset();
  }

  std::vector<rpc::ListeningSocket> Listen(std::vector<ListenAddress> wanted);
  void Start(const RpcLimits& limits);

  const ListenAddress* FindTlsListener() const {
    const auto found = std::ranges::find(addresses, Transport::kTls, &ListenAddress::transport);
    return found == addresses.end() ? nullptr : &*found;
  }

  rpc::Credentials LoadCredentials(const RpcConfig& config) const {
    rpc::Credentials credentials = rpc::ReadCredentials(config);
    if (FindTlsListener() != nullptr) rpc::CompleteCredentials(credentials, config.auth, data_dir);
    return credentials;
  }

  void Announce() const;

  const std::filesystem::path data_dir;
  std::vector<ListenAddress> addresses;
  rpc::Gate gate;
  rpc::Backend backend;
  // Its queue is bounded by limits.calls.
  ThreadPoolExecutor blocking{{.name = "rpc-disk",
                               .core_threads = 16,
                               .prestart = true,
                               .queue = {QueueType::kLinked, kUnbounded}}};
  grpc::AsyncGenericService service;
  std::shared_ptr<grpc::ServerCredentials> tls;
  // Where gRPC takes connections, by whether they speak TLS.
  std::map<bool, std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor>> doors;
  std::unique_ptr<grpc::Server> server;
  std::list<rpc::Shard> shards;
  std::optional<rpc::Acceptor> acceptor;
};

std::vector<rpc::ListeningSocket> RpcServer::Parts::Listen(std::vector<ListenAddress> wanted) {
  const ListenAddress own{Transport::kUnix, (data_dir / "cleave.sock").string()};
  std::erase(wanted, own);
  wanted.insert(wanted.begin(), own);
  std::vector<rpc::ListeningSocket> sockets;
  for (const ListenAddress& address : wanted) {
    for (auto& socket : rpc::ListeningSocket::Open(address)) sockets.push_back(std::move(socket));
    addresses.push_back(sockets.back().address());
  }
  return sockets;
}

void RpcServer::Parts::Start(const RpcLimits& limits) {
  grpc::ServerBuilder builder;
  Tune(builder, limits);
  builder.RegisterAsyncGenericService(&service);
  auto door = builder.experimental();
  constexpr auto kFromFd = decltype(door)::ExternalConnectionType::FROM_FD;
  doors[false] = door.AddExternalConnectionAcceptor(kFromFd, grpc::InsecureServerCredentials());
  if (FindTlsListener() != nullptr) {
    tls = rpc::MakeRotatingTls(gate);
    doors[true] = door.AddExternalConnectionAcceptor(kFromFd, tls);
  }
  // The other CPUs are for jobs.
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues(
      std::clamp<size_t>(UsableCpus() / 2, 1, 8));
  for (auto& queue : queues) queue = builder.AddCompletionQueue();
  server = builder.BuildAndStart();
  if (!server) throw std::runtime_error("gRPC cannot start; its reason is logged at debug level");
  for (auto& queue : queues) {
    shards.emplace_back(std::move(queue), rpc::Shard::Shared{service, gate, backend, blocking});
  }
}

void RpcServer::Parts::Announce() const {
  const auto credentials = gate.credentials();
  for (const ListenAddress& address : addresses) {
    if (address.transport == Transport::kUnix) continue;
    const bool plain = address.transport == Transport::kPlain;
    const Role anonymous = plain ? credentials->anonymous_plain : credentials->anonymous_tls;
    if (anonymous != Role::kNone) {
      spdlog::warn("anyone who can reach {} has the {} role", FormatListenAddress(address),
                   kRoleNames[anonymous]);
    }
  }
  if (const ListenAddress* address = FindTlsListener()) {
    rpc::WriteAccessFile(*credentials, *address, data_dir);
  }
}

RpcServer::RpcServer(const RpcConfig& config, const std::filesystem::path& data_dir, Engine& engine)
    : parts_(std::make_unique<Parts>(config.limits, data_dir, engine)) {
  std::vector<rpc::ListeningSocket> sockets = parts_->Listen(config.listen);
  parts_->gate.Replace(parts_->LoadCredentials(config));
  parts_->Announce();
  parts_->Start(config.limits);
  const auto hand_over = [this](const rpc::ListeningSocket& socket, int fd) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection{
        .listener_fd = socket.fd(), .fd = fd};
    parts_->doors.at(socket.address().transport == Transport::kTls)
        ->HandleNewConnection(&connection);
  };
  parts_->acceptor.emplace(std::move(sockets), config.limits.connections, hand_over);
}

RpcServer::~RpcServer() { Stop(); }

std::vector<std::string> RpcServer::addresses() const {
  std::vector<std::string> texts;
  std::ranges::transform(parts_->addresses, std::back_inserter(texts), FormatListenAddress);
  return texts;
}

std::vector<RpcCount> RpcServer::counts() const {
  // Two versions of a service may share a method's name.
  std::map<std::pair<std::string_view, std::string_view>, uint64_t> sums;
  for (const rpc::Method& method : rpc::Methods()) {
    for (size_t code = 0; code < kCodeNames.size(); ++code) {
      uint64_t calls = 0;
      for (const rpc::Shard& shard : parts_->shards) calls += shard.count(method, code);
      if (calls > 0 || code == grpc::OK) sums[{method.name(), kCodeNames[code]}] += calls;
    }
  }
  std::vector<RpcCount> counts;
  counts.reserve(sums.size());
  for (const auto& [key, calls] : sums) counts.push_back({key.first, key.second, calls});
  return counts;
}

void RpcServer::Reload(const RpcConfig& config, FunctionRef<void()> apply_rest) {
  rpc::Credentials credentials = parts_->LoadCredentials(config);
  apply_rest();
  parts_->gate.Replace(std::move(credentials));
  try {
    parts_->Announce();
  } catch (const std::exception& error) {
    spdlog::error("the credentials are in force, but access.yaml is out of date: {}", error.what());
  }
}

void RpcServer::Stop() {
  if (!parts_->acceptor) return;
  parts_->acceptor.reset();
  // Not gRPC's own grace, which would also wait for idle clients to acknowledge its goodbye.
  const Deadline deadline = DeadlineAfter(3s);
  for (rpc::Shard& shard : parts_->shards) shard.Interrupt();
  for (const rpc::Shard& shard : parts_->shards) shard.idle().Wait(deadline);
  // Connections go first. A call that arrived during the shutdown would end as CANCELLED, which
  // clients do not repeat.
  grpc_server_cancel_all_calls(parts_->server->c_server());
  parts_->server->Shutdown(std::chrono::system_clock::time_point());
}

}  // namespace cleave

#include "client/library/connection.h"

#include <optional>
#include <random>
#include <thread>

#include <fmt/format.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "client/library/refusal.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave::client {
namespace {

constexpr std::chrono::seconds kGreetingTimeout{15};
constexpr std::chrono::milliseconds kRetryPause{50};
// A call that lasts this long has met a working server, so its end begins a new outage.
constexpr std::chrono::seconds kSteadyCall{1};

std::shared_ptr<grpc::Channel> OpenChannel(const Endpoint& endpoint) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Persist decides what is repeated, and gRPC's own retries would keep a copy of each message.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // Notices a server that has vanished during a long wait.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);

  auto credentials = grpc::InsecureChannelCredentials();
  if (endpoint.transport == Endpoint::Transport::kTls) {
    credentials = grpc::SslCredentials({endpoint.ca, endpoint.key, endpoint.cert});
    if (!endpoint.server_name.empty()) arguments.SetSslTargetNameOverride(endpoint.server_name);
  }
  return grpc::CreateCustomChannel(endpoint.target, credentials, arguments);
}

std::string_view Advice(const Endpoint& endpoint) {
  if (endpoint.transport == Endpoint::Transport::kSocket) {
    return "start cleaved, or name another server with --server or CLEAVE_SERVER";
  }
  if (endpoint.transport == Endpoint::Transport::kPlain) {
    return "check that cleaved listens there without TLS";
  }
  return "check that cleaved listens there, and give its current access.yaml with --access or "
         "CLEAVE_ACCESS";
}

// Ids that rise with time land on few pages of the store's index, whichever client makes them.
std::string NewRequestPrefix() {
  std::random_device random;
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return fmt::format("{:08x}{:08x}{:08x}-", now.time_since_epoch().count(), random(), random());
}

}  // namespace

Connection::Connection(Options options)
    : options_(std::move(options)),
      endpoint_(FindEndpoint(options_.server, options_.access_file)),
      channel_(OpenChannel(endpoint_)),
      stubs_(channel_, channel_, channel_),
      request_prefix_(NewRequestPrefix()) {
  Greet();
}

void Connection::Prepare(grpc::ClientContext& context) const {
  if (!endpoint_.token.empty()) context.AddMetadata("authorization", "Bearer " + endpoint_.token);
}

void Connection::Greet() {
  grpc::ClientContext context;
  Prepare(context);
  context.set_deadline(std::chrono::system_clock::now() + kGreetingTimeout);
  v1::ServerStatus server;
  const grpc::Status status = std::get<v1::Server::Stub>(stubs_).GetStatus(&context, {}, &server);
  served_ = server.problem().empty();
  if (status.ok()) return;
  const v1::Refusal refusal = RefusalOf(status);
  if (!refusal.reason().empty()) std::rethrow_exception(ErrorOf(refusal));
  // gRPC's account of a failed connection ends with the cause.
  const std::string_view account = refusal.message();
  const size_t colon = account.rfind(": ");
  const auto cause = colon == std::string_view::npos ? account : account.substr(colon + 2);
  throw Unavailable(fmt::format("no server answers at {} ({}); {}", Printable(address()),
                                Printable(cause), Advice(endpoint_)));
}

void Connection::Persist(Repeat repeat, FunctionRef<grpc::Status(grpc::ClientContext&)> attempt) {
  std::optional<Deadline> give_up;
  // A call that gets one chance does not spend it on a connection that is known to be down.
  if (repeat == Repeat::kNo && channel_->GetState(false) != GRPC_CHANNEL_READY) {
    AwaitServer(DeadlineAfter(options_.reconnect_timeout));
  }
  while (true) {
    const Deadline start = Clock::now();
    grpc::ClientContext context;
    Prepare(context);
    const grpc::Status status = attempt(context);
    if (status.ok()) break;
    const v1::Refusal refusal = RefusalOf(status);
    if (!IsOutage(refusal)) std::rethrow_exception(ErrorOf(refusal));
    const bool steady = Clock::now() - start > kSteadyCall;
    if (repeat == Repeat::kNo || !(served_ || steady)) {
      if (refusal.reason().empty()) throw Lost();
      std::rethrow_exception(ErrorOf(refusal));
    }
    served_ = true;
    if (!give_up || steady) {
      give_up = DeadlineAfter(options_.reconnect_timeout);
      if (options_.on_outage) options_.on_outage();
    }
    std::this_thread::sleep_for(kRetryPause);
    AwaitServer(*give_up);
  }
  if (!served_.load(std::memory_order_relaxed)) served_ = true;
}

void Connection::AwaitServer(Deadline deadline) {
  while (Clock::now() < deadline) {
    // gRPC makes progress with a connection only while some thread waits in it.
    if (channel_->WaitForConnected(std::chrono::system_clock::now() + kRetryPause)) return;
  }
  throw Unavailable(fmt::format("the server at {} went away and was not back after {}",
                                Printable(address()), FormatDuration(options_.reconnect_timeout)));
}

Unavailable Connection::Lost() const {
  return Unavailable(fmt::format("lost the server at {}; the request may not have been carried out",
                                 Printable(address())));
}

void Connection::NewRequestId(std::string& id) {
  constexpr int kDigits = 11;
  id = request_prefix_;
  const uint64_t number = requests_.fetch_add(1, std::memory_order_relaxed);
  for (int digit = kDigits; digit-- > 0;) id += "0123456789abcdef"[number >> (4 * digit) & 0xf];
}

void Connection::Identify(v1::JobSpec& spec) {
  if (!spec.ephemeral() && spec.request_id().empty()) NewRequestId(*spec.mutable_request_id());
}

}  // namespace cleave::client

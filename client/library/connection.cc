#include "client/library/connection.h"

#include <optional>
#include <random>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "client/library/refusal.h"
#include "util/text.h"
#include "util/units.h"

namespace cleave::client {
namespace {

constexpr std::chrono::milliseconds kRetryPause{50};

// Whether a call lasted long enough to have met a working server, so that its end begins a new
// outage. A store that is away can take a while to be given up on.
bool WasSteady(Duration lasted, const v1::Refusal& refusal) {
  return lasted > std::chrono::seconds(refusal.reason() == "STORE_UNAVAILABLE" ? 30 : 1);
}

// gRPC's account of a failed connection ends with the cause.
std::string_view CauseIn(std::string_view account) {
  const size_t colon = account.rfind(": ");
  return colon == std::string_view::npos ? account : account.substr(colon + 2);
}

std::string_view Advice(Transport transport) {
  if (transport == Transport::kSocket) {
    return "start cleaved, or name another server with --server or CLEAVE_SERVER";
  }
  if (transport == Transport::kPlain) {
    return "check that cleaved listens there without TLS";
  }
  return "check that cleaved listens there, and give its current access.yaml with --access or "
         "CLEAVE_ACCESS";
}

// In base 64, with the digits in the order that they sort in. An id is stored twice with each job.
void AppendDigits(std::string& id, uint64_t number, int digits) {
  constexpr std::string_view kDigits =
      ".0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
  while (digits-- > 0) id += kDigits[number >> (6 * digits) & 63];
}

// Ids that rise with time land on few pages of the store's index, whichever client makes them.
std::string NewRequestPrefix() {
  std::random_device random;
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  std::string prefix;
  AppendDigits(prefix, now.time_since_epoch().count(), 6);
  AppendDigits(prefix, std::uniform_int_distribution<uint64_t>()(random), 10);
  return prefix;
}

}  // namespace

Connection::Connection(Options options)
    : options_(std::move(options)),
      endpoint_(FindEndpoint(options_.server, options_.access_file)),
      job_nodes_(endpoint_, /*balanced=*/true),
      other_nodes_(endpoint_, /*balanced=*/false),
      request_prefix_(NewRequestPrefix()) {
  Greet();
}

void Connection::Prepare(grpc::ClientContext& context) const {
  if (!endpoint_.token.empty()) context.AddMetadata("authorization", "Bearer " + endpoint_.token);
}

void Connection::Greet() {
  const std::chrono::seconds timeout(job_nodes_.size() == 1 ? 15 : 3);
  bool answered = false;
  v1::Refusal refusal;
  for (size_t i = 0; i < job_nodes_.size() && !served_; ++i) {
    Node& node = job_nodes_.Upcoming(i);
    grpc::ClientContext context;
    Prepare(context);
    context.set_deadline(std::chrono::system_clock::now() + timeout);
    v1::ServerStatus server;
    const auto status = std::get<v1::Server::Stub>(node.stubs).GetStatus(&context, {}, &server);
    if (refusal.reason().empty()) refusal = RefusalOf(status);
    answered |= status.ok();
    served_ = status.ok() && server.problem().empty();
    if (!served_) node.Avoid();
  }
  if (answered) return;
  if (!refusal.reason().empty()) std::rethrow_exception(ErrorOf(refusal));
  throw Unavailable(fmt::format("no server answers at {} ({}); {}", Printable(address()),
                                Printable(CauseIn(refusal.message())),
                                Advice(endpoint_.addresses[0].transport)));
}

void Connection::Persist(Nodes& nodes, Repeat repeat, Attempt attempt) {
  // Of the present outage, if there is one.
  std::optional<Deadline> give_up;
  bool announced = false;
  while (true) {
    Node* node = nodes.Choose();
    if (node == nullptr && give_up) {
      if (!std::exchange(announced, true) && options_.on_outage) options_.on_outage();
      std::this_thread::sleep_for(kRetryPause);
    }
    if (node == nullptr)
      node = nodes.Await(give_up.value_or(DeadlineAfter(options_.reconnect_timeout)));
    if (node == nullptr) {
      throw Unavailable(fmt::format("the server at {} went away and was not back after {}",
                                    Printable(address()),
                                    FormatDuration(options_.reconnect_timeout)));
    }

    const Deadline start = Clock::now();
    grpc::ClientContext context;
    Prepare(context);
    const grpc::Status status = attempt(context, *node);
    if (status.ok()) break;
    const v1::Refusal refusal = RefusalOf(status);
    if (!IsOutage(refusal)) std::rethrow_exception(ErrorOf(refusal));

    node->Avoid();
    const bool steady = WasSteady(Clock::now() - start, refusal);
    if (steady) served_ = true;
    if (!give_up || steady) {
      give_up = DeadlineAfter(options_.reconnect_timeout);
      announced = false;
    }
    if (repeat == Repeat::kNo || !served_ || Clock::now() >= *give_up) {
      if (refusal.reason().empty()) throw Lost();
      std::rethrow_exception(ErrorOf(refusal));
    }
  }
  if (!served_) served_ = true;
}

bool Connection::has_stand_ins() const {
  return endpoint_.addresses.size() > 1 || endpoint_.addresses[0].transport != Transport::kSocket;
}

Unavailable Connection::Lost() const {
  return Unavailable(fmt::format("lost the server at {}; the request may not have been carried out",
                                 Printable(address())));
}

void Connection::NewRequestId(std::string& id) {
  id = request_prefix_;
  AppendDigits(id, requests_.fetch_add(1, std::memory_order_relaxed), 7);
}

void Connection::Identify(v1::JobSpec& spec) {
  if (!spec.ephemeral() && spec.request_id().empty()) NewRequestId(*spec.mutable_request_id());
}

}  // namespace cleave::client

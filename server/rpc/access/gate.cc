#include "server/rpc/access/gate.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <grpc/grpc_security_constants.h>

namespace cleave::rpc {
namespace {

constexpr size_t kRememberedCertificates = 4096;

std::string_view Property(const grpc::AuthContext& peer, const char* name) {
  const auto values = peer.FindPropertyValues(name);
  return values.empty() ? std::string_view() : std::string_view(values[0].data(), values[0].size());
}

Role RoleOfToken(const Credentials& credentials, const grpc::ServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return Role::kNone;
  const absl::string_view value(header->second.data(), header->second.size());
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(value, kScheme)) return Role::kNone;
  const auto shown = absl::StripAsciiWhitespace(value.substr(kScheme.size()));
  const Digest digest = Sha256({shown.data(), shown.size()});
  Role role = Role::kNone;
  for (const Token& token : credentials.tokens) {
    if (SameDigest(token.digest, digest)) role = std::max(role, token.role);
  }
  return role;
}

}  // namespace

std::shared_ptr<const Credentials> Gate::credentials() const {
  const std::lock_guard lock(mutex_);
  return credentials_;
}

void Gate::Replace(Credentials credentials) {
  const std::lock_guard lock(mutex_);
  credentials_ = std::make_shared<const Credentials>(std::move(credentials));
  certificates_.clear();
}

Role Gate::RoleOf(const grpc::ServerContext& context) {
  // Only its owner can open a socket of ours.
  if (context.peer().starts_with("unix")) return Role::kAdmin;
  const auto in_force = credentials();
  const Role by_token = RoleOfToken(*in_force, context);
  const auto peer = context.auth_context();
  if (!peer || Property(*peer, GRPC_TRANSPORT_SECURITY_TYPE_PROPERTY_NAME) == "insecure") {
    return std::max(by_token, in_force->anonymous_plain);
  }
  return std::max({by_token, in_force->anonymous_tls, RoleOfCertificate(*peer)});
}

// The handshake verified the certificate, but perhaps against a CA that has since been withdrawn.
Role Gate::RoleOfCertificate(const grpc::AuthContext& peer) {
  const std::string_view cert = Property(peer, GRPC_X509_PEM_CERT_PROPERTY_NAME);
  if (cert.empty()) return Role::kNone;
  const std::lock_guard lock(mutex_);
  if (const auto known = certificates_.find(cert); known != certificates_.end()) {
    return known->second;
  }
  const auto name =
      VerifyClient(std::string(cert).append(Property(peer, GRPC_X509_PEM_CERT_CHAIN_PROPERTY_NAME)),
                   credentials_->client_ca);
  Role role = name ? Role::kSubmit : Role::kNone;
  if (name && std::ranges::count(credentials_->admin_clients, *name) > 0) role = Role::kAdmin;
  if (certificates_.size() == kRememberedCertificates) certificates_.clear();
  certificates_.emplace(cert, role);
  return role;
}

}  // namespace cleave::rpc

// gRPC's C++ API can rotate a certificate only by polling files, which is neither immediate nor
// whole. Its C API asks before each handshake, so this wraps that.
#include "server/rpc/access/rotating_tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

namespace cleave::rpc {
namespace {

class CertificateSource {
 public:
  explicit CertificateSource(const Gate& gate) : gate_(gate) {}

  grpc_server_credentials* NewCoreCredentials() {
    const auto fetch = [](void* self, grpc_ssl_server_certificate_config** config) {
      return static_cast<CertificateSource*>(self)->Fetch(config);
    };
    // A client certificate is optional, since a token does as well.
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY, fetch, this));
  }

 private:
  grpc_ssl_certificate_config_reload_status Fetch(grpc_ssl_server_certificate_config** config) {
    const std::lock_guard lock(mutex_);
    auto latest = gate_.credentials();
    if (latest == given_) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    given_ = std::move(latest);
    const grpc_ssl_pem_key_cert_pair pair{given_->identity.key.c_str(),
                                          given_->identity.cert.c_str()};
    // gRPC insists on some root. The gate gives no role for this stand-in.
    const std::string& roots =
        given_->client_ca.empty() ? given_->identity.cert : given_->client_ca;
    *config = grpc_ssl_server_certificate_config_create(roots.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Gate& gate_;
  std::mutex mutex_;
  std::shared_ptr<const Credentials> given_;
};

// For one port: a second would not be told of a change that the first has fetched.
class RotatingTls final : private CertificateSource, public grpc::ServerCredentials {
#if __has_include(<grpc/credentials.h>)
 public:
  explicit RotatingTls(const Gate& gate)
      : CertificateSource(gate), grpc::ServerCredentials(NewCoreCredentials()) {}
#else
 public:
  using CertificateSource::CertificateSource;

 private:
  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>&) override {}

  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* core = NewCoreCredentials();
    const int port = grpc_server_add_http2_port(server, address.c_str(), core);
    grpc_server_credentials_release(core);
    return port;
  }
#endif
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> MakeRotatingTls(const Gate& gate) {
  return std::make_shared<RotatingTls>(gate);
}

}  // namespace cleave::rpc

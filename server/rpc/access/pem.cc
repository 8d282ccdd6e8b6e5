#include "server/rpc/access/pem.h"

#include <memory>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/x509v3.h>

#include "util/text.h"

namespace cleave::rpc {
namespace {

template <typename T, auto kFree>
struct Freed {
  void operator()(T* object) const { kFree(object); }
};
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, Freed<T, kFree>>;

void FreeChain(STACK_OF(X509) * chain) { sk_X509_pop_free(chain, X509_free); }

using Bio = Owned<BIO, BIO_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Chain = Owned<STACK_OF(X509), FreeChain>;

void Require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL cannot make a key, a certificate or a token");
}

Bio Reader(std::string_view text) {
  text = SkipByteOrderMark(text);
  return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

// Without this, OpenSSL would ask the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*argument*/) { return -1; }

// Empty if any certificate is damaged.
Chain ReadChain(std::string_view text) {
  Chain chain(sk_X509_new_null());
  const Bio in = Reader(text);
  while (X509* cert = PEM_read_bio_X509(in.get(), nullptr, NoPassword, nullptr)) {
    sk_X509_push(chain.get(), cert);
  }
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) chain.reset(sk_X509_new_null());
  ERR_clear_error();
  return chain;
}

X509* Leaf(const Chain& chain) { return sk_X509_value(chain.get(), 0); }

Key ReadKey(std::string_view text) {
  Key key(PEM_read_bio_PrivateKey(Reader(text).get(), nullptr, NoPassword, nullptr));
  ERR_clear_error();
  return key;
}

std::string Written(const Bio& out) {
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(out.get(), &data));
  return {data, size};
}

std::string ToPem(X509* cert) {
  const Bio out(BIO_new(BIO_s_mem()));
  Require(PEM_write_bio_X509(out.get(), cert) == 1);
  return Written(out);
}

std::string ToPem(EVP_PKEY* key) {
  const Bio out(BIO_new(BIO_s_mem()));
  Require(PEM_write_bio_PrivateKey(out.get(), key, nullptr, nullptr, 0, nullptr, nullptr) == 1);
  return Written(out);
}

void AddExtension(X509* cert, int nid, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, cert, cert, nullptr, nullptr, 0);
  const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
      X509V3_EXT_conf_nid(nullptr, &context, nid, value.c_str()));
  Require(extension && X509_add_ext(cert, extension.get(), -1) == 1);
}

std::string CommonName(X509* cert) {
  const X509_NAME* subject = X509_get_subject_name(cert);
  const int place = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (place < 0) return {};
  unsigned char* text = nullptr;
  const int size =
      ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, place)));
  if (size < 0) return {};
  std::string name(text, text + size);
  OPENSSL_free(text);
  return name;
}

}  // namespace

Identity MakeIdentity(const std::string& name) {
  const Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Owned<X509, X509_free> owner(X509_new());
  X509* cert = owner.get();
  uint64_t serial = 0;
  Require(key && owner && RAND_bytes(reinterpret_cast<uint8_t*>(&serial), sizeof serial) == 1);
  X509_set_version(cert, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(cert), serial);
  // From yesterday, for clients whose clocks are behind.
  X509_time_adj_ex(X509_getm_notBefore(cert), -1, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(cert), 3650, 0, nullptr);
  X509_NAME_add_entry_by_NID(X509_get_subject_name(cert), NID_commonName, MBSTRING_UTF8,
                             reinterpret_cast<const uint8_t*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(cert, X509_get_subject_name(cert));
  X509_set_pubkey(cert, key.get());
  AddExtension(cert, NID_subject_alt_name, "DNS:" + name + ",DNS:localhost,IP:127.0.0.1,IP:::1");
  AddExtension(cert, NID_ext_key_usage, "serverAuth");
  AddExtension(cert, NID_subject_key_identifier, "hash");
  Require(X509_sign(cert, key.get(), EVP_sha256()) > 0);
  return {.cert = ToPem(cert), .key = ToPem(key.get())};
}

std::string ParseCertificates(std::string_view text, const std::string& file) {
  const Chain chain = ReadChain(text);
  std::string pem;
  for (int i = 0; i < sk_X509_num(chain.get()); ++i) pem += ToPem(sk_X509_value(chain.get(), i));
  if (pem.empty()) {
    throw std::invalid_argument(file +
                                " holds no PEM certificate (BEGIN CERTIFICATE), or a damaged one");
  }
  return pem;
}

std::string ParseKey(std::string_view text, const std::string& file) {
  const Key key = ReadKey(text);
  if (!key) throw std::invalid_argument(file + " holds no PEM private key without a password");
  return ToPem(key.get());
}

bool KeyMatches(const Identity& identity) {
  const bool matches =
      X509_check_private_key(Leaf(ReadChain(identity.cert)), ReadKey(identity.key).get()) == 1;
  ERR_clear_error();
  return matches;
}

bool HasExpired(std::string_view cert) {
  return X509_cmp_current_time(X509_get0_notAfter(Leaf(ReadChain(cert)))) < 0;
}

std::optional<std::string> VerifyClient(std::string_view chain, std::string_view roots) {
  const Chain presented = ReadChain(chain);
  const Chain trusted = ReadChain(roots);
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> context(X509_STORE_CTX_new());
  X509* leaf = Leaf(presented);
  if (leaf == nullptr || X509_STORE_CTX_init(context.get(), nullptr, leaf, presented.get()) != 1) {
    return std::nullopt;
  }
  X509_STORE_CTX_set0_trusted_stack(context.get(), trusted.get());
  const bool verified = X509_verify_cert(context.get()) == 1;
  ERR_clear_error();
  return verified ? std::optional(CommonName(leaf)) : std::nullopt;
}

std::string MakeToken() {
  std::array<unsigned char, 32> bytes{};
  Require(RAND_priv_bytes(bytes.data(), bytes.size()) == 1);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

Digest Sha256(std::string_view text) {
  Digest digest{};
  SHA256(reinterpret_cast<const uint8_t*>(text.data()), text.size(), digest.data());
  return digest;
}

bool SameDigest(const Digest& a, const Digest& b) {
  return CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace cleave::rpc

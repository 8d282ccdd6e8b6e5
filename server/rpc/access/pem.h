// The little of OpenSSL that the daemon needs. Certificates and keys travel as PEM text.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace cleave::rpc {

struct Identity {
  // The server's own certificate, then any that lead to its CA.
  std::string cert;
  std::string key;
};

// A self-signed certificate for `name` and for loopback.
Identity MakeIdentity(const std::string& name);

// These throw std::invalid_argument, which names `file` and never quotes it. They return what they
// found, as clean PEM.
std::string ParseCertificates(std::string_view text, const std::string& file);
std::string ParseKey(std::string_view text, const std::string& file);

bool KeyMatches(const Identity& identity);
bool HasExpired(std::string_view cert);

// The common name of the first certificate in `chain`, if one of `roots` vouches for it.
std::optional<std::string> VerifyClient(std::string_view chain, std::string_view roots);

// 256 random bits in hexadecimal.
std::string MakeToken();

using Digest = std::array<unsigned char, 32>;

Digest Sha256(std::string_view text);
// Takes the same time wherever they differ.
bool SameDigest(const Digest& a, const Digest& b);

}  // namespace cleave::rpc

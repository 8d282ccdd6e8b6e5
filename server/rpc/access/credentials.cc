#include "server/rpc/access/credentials.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <net/if.h>
#include <spdlog/spdlog.h>

#include "util/file.h"

namespace cleave::rpc {
namespace {

namespace fs = std::filesystem;

constexpr size_t kShortestToken = 16;

std::string NameOf(const fs::path& file) { return Printable(file.string()); }

std::vector<std::string> ReadTokens(const fs::path& file) {
  const std::string content = absl::StrReplaceAll(ReadFile(file), {{"\r\n", "\n"}, {"\r", "\n"}});
  const std::string text(SkipByteOrderMark(content));
  std::vector<std::string> tokens;
  size_t number = 0;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    if (line.size() < kShortestToken || !std::ranges::all_of(line, absl::ascii_isgraph)) {
      throw std::invalid_argument(
          fmt::format("{}:{}: a token is {} or more ASCII characters without spaces, on a line of "
                      "its own in a UTF-8 file; `openssl rand -hex 32` makes one",
                      NameOf(file), number, kShortestToken));
    }
    tokens.emplace_back(line);
  }
  return tokens;
}

void AddTokens(Credentials& credentials, const fs::path& file, Role role) {
  if (file.empty()) return;
  const std::vector<std::string> tokens = ReadTokens(file);
  // Not an error, or the last token could not be withdrawn.
  if (tokens.empty()) spdlog::warn("{} holds no token", NameOf(file));
  for (const std::string& token : tokens) credentials.tokens.push_back({Sha256(token), role});
}

Identity ReadIdentity(const fs::path& cert, const fs::path& key) {
  Identity identity{.cert = ParseCertificates(ReadFile(cert), NameOf(cert)),
                    .key = ParseKey(ReadFile(key), NameOf(key))};
  if (!KeyMatches(identity)) {
    throw std::invalid_argument(
        fmt::format("{} is not the key of the first certificate in {}", NameOf(key), NameOf(cert)));
  }
  if (HasExpired(identity.cert)) spdlog::warn("the certificate in {} has expired", NameOf(cert));
  return identity;
}

// The file is its owner's alone, and whole even after a power cut.
void WriteSecret(const fs::path& file, std::string_view text) {
  const fs::path draft = file.string() + ".new";
  fs::remove(draft);
  WriteAll(OpenFile(draft, O_WRONLY | O_CREAT | O_EXCL).get(), text,
           "cannot write " + NameOf(file));
  SyncPath(draft);
  fs::rename(draft, file);
  SyncPath(file.parent_path());
}

// A guess at where others reach a listener on every interface.
std::string OutwardAddress() {
  ifaddrs* found = nullptr;
  if (getifaddrs(&found) != 0) ThrowErrno("cannot list this machine's addresses");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(found, freeifaddrs);
  for (const ifaddrs* entry = found; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET &&
        (entry->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING) {
      std::array<char, INET_ADDRSTRLEN> text{};
      return inet_ntop(AF_INET, &reinterpret_cast<sockaddr_in*>(entry->ifa_addr)->sin_addr,
                       text.data(), text.size());
    }
  }
  return "127.0.0.1";
}

}  // namespace

Credentials ReadCredentials(const RpcConfig& config) {
  const TlsConfig& tls = config.tls;
  const AuthConfig& auth = config.auth;
  if (tls.cert.empty() != tls.key.empty()) {
    throw std::invalid_argument("tls: give both cert and key, or neither to have them made");
  }
  if (!auth.admin_clients.empty() && tls.client_ca.empty()) {
    throw std::invalid_argument("auth: admin_clients needs tls.client_ca to verify them");
  }
  const bool has_tokens = !auth.submit_tokens.empty() || !auth.admin_tokens.empty();
  Credentials credentials{
      .admin_clients = auth.admin_clients,
      .anonymous_tls = auth.anonymous.value_or(Role::kNone),
      .anonymous_plain = auth.anonymous.value_or(has_tokens ? Role::kNone : Role::kAdmin)};
  if (!tls.cert.empty()) credentials.identity = ReadIdentity(tls.cert, tls.key);
  if (!tls.client_ca.empty()) {
    credentials.client_ca = ParseCertificates(ReadFile(tls.client_ca), NameOf(tls.client_ca));
  }
  AddTokens(credentials, auth.submit_tokens, Role::kSubmit);
  AddTokens(credentials, auth.admin_tokens, Role::kAdmin);
  return credentials;
}

void CompleteCredentials(Credentials& credentials, const AuthConfig& auth,
                         const fs::path& data_dir) {
  if (credentials.identity.cert.empty()) {
    const fs::path file = data_dir / "server.pem";
    if (!fs::exists(file)) {
      const Identity made = MakeIdentity(kServerName);
      WriteSecret(file, made.cert + made.key);
    }
    credentials.identity = ReadIdentity(file, file);
    credentials.made_identity = true;
  }
  if (auth.submit_tokens.empty() && auth.admin_tokens.empty() && credentials.client_ca.empty() &&
      credentials.anonymous_tls != Role::kAdmin) {
    const fs::path file = data_dir / "token";
    if (!fs::exists(file) || ReadTokens(file).empty()) WriteSecret(file, MakeToken() + "\n");
    credentials.made_token = ReadTokens(file).at(0);
    AddTokens(credentials, file, Role::kAdmin);
  }
}

void WriteAccessFile(const Credentials& credentials, ListenAddress address,
                     const fs::path& data_dir) {
  if (!credentials.made_identity && !credentials.made_token) return;
  if (address.host == "0.0.0.0" || address.host == "::") address.host = OutwardAddress();
  std::string text = "# Lets its holder use this Cleave server: cleave --access FILE ...\n";
  const auto add = [&text](std::string_view key, const std::string& value) {
    text += fmt::format("{}: '{}'\n", key, absl::StrReplaceAll(value, {{"'", "''"}}));
  };
  add("server", FormatListenAddress(address));
  if (credentials.made_token) add("token", *credentials.made_token);
  if (credentials.made_identity) {
    add("server_name", kServerName);
    text += "ca: |\n";
    for (const auto line : absl::StrSplit(credentials.identity.cert, '\n', absl::SkipEmpty())) {
      absl::StrAppend(&text, "  ", line, "\n");
    }
  }
  const fs::path file = data_dir / "access.yaml";
  // Writing nothing new keeps a restart possible on a full disk.
  if (!fs::exists(file) || ReadFile(file) != text) WriteSecret(file, text);
  spdlog::info("remote clients need a copy of {}", NameOf(file));
}

}  // namespace cleave::rpc

// Small jobs that are not stored, beside gearmand and one worker that echoes.

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <string>

#include <fmt/core.h>

#include "tests/bench/harness/daemon.h"
#include "tests/bench/harness/echoes.h"
#include "tests/bench/harness/row.h"
#include "tests/bench/harness/socket.h"

namespace cleave::bench {
namespace {

constexpr size_t kStreamJobs = 300'000;
constexpr size_t kStreamWindow = 512;

// Gearman's binary protocol, pipelined on both the client's side and the worker's.
class Gearman {
 public:
  Gearman()
      : server_({RequireProgram("gearmand", "gearman-job-server"), "--threads=0",
                 "--listen=127.0.0.1", fmt::format("--port={}", port_), "--log-file=none",
                 "--config-file=/dev/null"}) {
    AwaitServer(server_, [&] { client_ = Socket(port_); });
    worker_ = Socket(port_);
    worker_.Send(Packet(kCanDo, "echo"));
  }

  void RunEchoes() {
    auto worker = std::async(std::launch::async, [this] { Work(); });
    const std::string submit = Packet(kSubmitJob, std::string("echo\0\0", 6) += kEchoInput);
    std::string out;
    for (size_t sent = 0, done = 0; done < kStreamJobs;) {
      for (; sent < std::min(kStreamJobs, done + kStreamWindow); ++sent) out += submit;
      client_.Send(out);
      out.clear();
      do {
        const auto [type, body] = ReadPacket(client_);
        if (type == kJobCreated) continue;
        Check(type == kWorkComplete && body.ends_with(kEchoInput), "gearmand's echo is wrong");
        ++done;
      } while (client_.HasReceived());
    }
    worker.get();
  }

 private:
  enum Type : uint8_t {
    kCanDo = 1,
    kPreSleep = 4,
    kNoop = 6,
    kSubmitJob = 7,
    kJobCreated = 8,
    kGrabJob = 9,
    kNoJob = 10,
    kWorkComplete = 13,
  };

  static void AppendHeader(std::string& out, Type type, size_t size) {
    const uint32_t fields[] = {htonl(type), htonl(size)};
    out.append("\0REQ", 4).append(reinterpret_cast<const char*>(fields), sizeof fields);
  }

  static std::string Packet(Type type, std::string_view body = "") {
    std::string packet;
    AppendHeader(packet, type, body.size());
    return packet += body;
  }

  static std::pair<uint32_t, std::string_view> ReadPacket(Socket& socket) {
    uint32_t header[3];
    std::memcpy(header, socket.Receive(sizeof header).data(), sizeof header);
    return {ntohl(header[1]), socket.Receive(ntohl(header[2]))};
  }

  void Work() {
    // The number that gives gearmand its best rate.
    constexpr size_t kGrabsAtOnce = 256;
    std::string out;
    for (size_t done = 0; done < kStreamJobs;) {
      const size_t before = done;
      for (size_t i = 0; i < kGrabsAtOnce; ++i) AppendHeader(out, kGrabJob, 0);
      worker_.Send(out);
      out.clear();
      for (size_t replies = 0; replies < kGrabsAtOnce;) {
        const auto [type, body] = ReadPacket(worker_);
        if (type != kNoop) ++replies;
        if (type == kNoop || type == kNoJob) continue;
        const std::string_view handle = body.substr(0, body.find('\0') + 1);
        const std::string_view input = body.substr(body.find('\0', handle.size()) + 1);
        AppendHeader(out, kWorkComplete, handle.size() + input.size());
        out.append(handle).append(input);
        ++done;
      }
      if (done > before) continue;
      worker_.Send(Packet(kPreSleep));
      ReadPacket(worker_);
    }
    worker_.Send(out);
  }

  const uint16_t port_ = FreePort();
  Program server_;
  Socket client_;
  Socket worker_;
};

Result MeasureStream() {
  Gearman gearman;
  const std::string tcp = fmt::format("plain://127.0.0.1:{}", FreePort());
  const Daemon daemon("", {"--listen", tcp});
  client::Client by_socket({.server = daemon.address(), .max_in_flight = kStreamWindow});
  client::Client by_tcp({.server = tcp, .max_in_flight = kStreamWindow});
  const auto seconds = MedianSecondsInTurn(
      7, {[&] { gearman.RunEchoes(); }, [&] { RunEchoes(by_tcp, /*ephemeral=*/true, kStreamJobs); },
          [&] { AwaitEchoes(by_tcp, /*ephemeral=*/true, kStreamJobs, kStreamWindow); },
          [&] { RunEchoes(by_socket, /*ephemeral=*/true, kStreamJobs); }});
  return {.ratio = seconds[0] / seconds[1],
          .figures = {{"gearmand_per_s", kStreamJobs / seconds[0]},
                      {"ours_per_s", kStreamJobs / seconds[1]},
                      {"ours_futures_per_s", kStreamJobs / seconds[2]},
                      {"ours_unix_socket_per_s", kStreamJobs / seconds[3]}},
          .notes = {"both over loopback TCP with 512 in flight"}};
}

const Registered kStreamRow(
    {.name = "stream", .ratio = "our rate / gearmand's", .at_least = 2, .run = MeasureStream});

}  // namespace
}  // namespace cleave::bench

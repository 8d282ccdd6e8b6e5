// Shows one job to an Observer, each byte and item exactly once, however many calls that takes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cleave/client/client.h"
#include "client/library/connection.h"
#include "client/library/upload.h"

namespace cleave::client {

class Follower {
 public:
  Follower(Connection& connection, const Observer& observer)
      : connection_(connection), observer_(observer) {}

  // Submits the job in `upload` and, if it is to `wait`, follows it to its end.
  Job Submit(Upload& upload, bool wait, Repeat repeat);
  Job Follow(const JobId& id);

 private:
  // A place in a batch's results, counted from a resume token.
  struct Place {
    uint64_t items = 0;
    // Of the item after those.
    uint64_t bytes = 0;
  };

  grpc::Status Send(grpc::ClientContext& context, Node& node, Upload& upload);
  void Resume(const JobId& id);
  void Watch(const JobId& id);
  void Download(const JobId& id);
  void ReadItems(const JobId& id);

  void OnEvent(v1::JobEvent& event);
  void OnJob(const v1::Job& job);
  void OnOutput(std::string_view piece);
  void OnItems(v1::JobEvent& event);

  Connection& connection_;
  const Observer& observer_;
  std::optional<Job> job_;
  uint64_t output_shown_ = 0;

  // A call that resumes from the token repeats what was shown after it.
  std::string resume_token_;
  Place received_;
  Place shown_;
  std::vector<ItemResult> items_;
};

}  // namespace cleave::client

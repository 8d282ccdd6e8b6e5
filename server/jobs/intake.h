// Decides on durable submissions, and on any that wait for room. The clerk's.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include <absl/container/flat_hash_set.h>

#include "server/jobs/admission.h"
#include "server/jobs/journal.h"

namespace cleave {

class Intake {
 public:
  Intake(Services& services, Journal& journal, Followers& followers)
      : services_(services), journal_(journal), followers_(followers) {}

  // Adds the jobs that it accepts to the journal, which must be committed before the next call.
  // With a `problem` it accepts none, but still answers those that repeat a request.
  void Process(Arrivals arrivals, const std::optional<Refusal>& problem);

  // Whether submissions wait for the next call, or for room.
  bool has_deferred() const { return !deferred_.empty(); }
  bool has_blocked() const { return !blocked_.empty(); }

 private:
  JobList Unpack(Arrivals arrivals, bool accepting);
  void Receive(Arrivals arrivals, const std::optional<Refusal>& problem);
  void Unblock(const std::optional<Refusal>& problem);
  void Block(std::shared_ptr<Job> job);
  // Returns those that are blocked. `again` is as for Admit.
  JobList Decide(JobList jobs, const std::optional<Refusal>& problem, bool again);
  void AnswerRepeat(Job& job, const JobRecord& original);
  Admission Consider(const std::shared_ptr<Job>& job, bool again);
  bool Linger() const;

  Services& services_;
  Journal& journal_;
  Followers& followers_;
  JobList deferred_;
  std::map<Station*, std::deque<std::shared_ptr<Job>>> blocked_;
  // The jobs accepted for the coming commit, and their request ids, which the store cannot know.
  JobList accepted_;
  absl::flat_hash_set<std::string_view> request_ids_;
};

}  // namespace cleave

#include "server/jobs/intake.h"

#include <utility>

#include <fmt/core.h>

#include "cleave/base/vigil.h"
#include "server/jobs/bundle.h"
#include "server/jobs/results.h"

namespace cleave {
namespace {

// Until when the clerk waits for this many new jobs to end, so that each takes one write and one
// sync instead of two.
Deadline LingerDeadline(size_t jobs) {
  return DeadlineAfter(std::chrono::microseconds(150 + 2 * jobs));
}

// Jobs that find no thread here belong in the shared backlog, where every node sees them. They are
// the last to have arrived, and leave oldest first, which is the quick way out of a queue.
void HandBackSurplus(const JobList& jobs) {
  std::map<Station*, size_t> surplus;
  std::vector<Job*> leaving;
  for (size_t i = jobs.size(); i-- > 0;) {
    Station& station = jobs[i]->station();
    const auto [count, first] = surplus.try_emplace(&station);
    if (first) count->second = station.pool.executor().Stats().queued;
    if (count->second == 0 || jobs[i]->settled()) continue;
    --count->second;
    leaving.push_back(jobs[i].get());
  }
  for (auto job = leaving.rbegin(); job != leaving.rend(); ++job) HandBack(**job);
}

}  // namespace

void Intake::Process(Arrivals arrivals, const std::optional<Refusal>& problem) {
  if (!deferred_.empty()) arrivals.insert(arrivals.begin(), std::exchange(deferred_, {}));
  Unblock(problem);
  Receive(std::move(arrivals), problem);
  const bool quick = Linger();
  // Clients that were answered by the last commit may be back by now. If they miss this one too,
  // they and those in it go on taking turns, with a sync each.
  if (Arrivals late = services_.inbox.TakeArrivals(); !late.empty()) {
    Receive(std::move(late), problem);
    if (quick) Linger();
  }
  request_ids_.clear();
  if (services_.shared) HandBackSurplus(accepted_);
  for (auto& job : accepted_) journal_.Add(std::move(job));
  accepted_.clear();
}

JobList Intake::Unpack(Arrivals arrivals, bool accepting) {
  size_t crowd = accepted_.size();
  for (const auto& arrival : arrivals) {
    const JobList* const list = std::get_if<JobList>(&arrival);
    crowd += list ? list->size() : std::get<1>(arrival)->size();
  }
  const Deadline enough = LingerDeadline(crowd);
  JobList jobs;
  // The pools that some of those have yet to run on.
  absl::flat_hash_set<const Station*> spoken_for;
  for (auto& arrival : arrivals) {
    if (JobList* const list = std::get_if<JobList>(&arrival)) {
      for (auto& job : *list) spoken_for.insert(&jobs.emplace_back(std::move(job))->station());
      continue;
    }
    // A head start passes no earlier job. And one that is slow to stop costs none its admission,
    // since the queue alone has room for all.
    const Bundle& bundle = *std::get<1>(arrival);
    const Station& station = bundle.station();
    const bool fair =
        accepting && !spoken_for.contains(&station) && crowd <= station.pool.capacity();
    if (!bundle.Unpack(services_, fair ? std::optional(enough) : std::nullopt, jobs)) {
      spoken_for.insert(&station);
    }
  }
  return jobs;
}

void Intake::Receive(Arrivals arrivals, const std::optional<Refusal>& problem) {
  JobList jobs = Unpack(std::move(arrivals), /*accepting=*/!problem);
  // An ephemeral job comes here only to wait for room.
  std::erase_if(jobs, [&](const std::shared_ptr<Job>& job) {
    if (job->spec().ephemeral) Block(job);
    return job->spec().ephemeral;
  });
  if (!jobs.empty()) {
    for (auto& job : Decide(std::move(jobs), problem, false)) Block(std::move(job));
  }
}

void Intake::Unblock(const std::optional<Refusal>& problem) {
  for (auto& [station, line] : blocked_) {
    std::erase_if(line, [](const std::shared_ptr<Job>& job) {
      if (!job->spec().ephemeral && job->reply().listener->gone()) {
        job->Refuse({Refusal::Reason::kQueueFull, "the call ended before the pool had room"});
        return true;
      }
      return IsFinal(job->state());
    });
    for (; !line.empty(); line.pop_front()) {
      const std::shared_ptr<Job>& job = line.front();
      const bool still_blocked = job->spec().ephemeral ? Admit(job, true) == Admission::kBlocked
                                                       : !Decide({job}, problem, true).empty();
      if (still_blocked) break;
    }
    station->blocked = line.size();
  }
  std::erase_if(blocked_, [](const auto& entry) { return entry.second.empty(); });
}

void Intake::Block(std::shared_ptr<Job> job) {
  Station& station = job->station();
  auto& line = blocked_[&station];
  line.push_back(std::move(job));
  station.blocked = line.size();
}

JobList Intake::Decide(JobList jobs, const std::optional<Refusal>& problem, bool again) {
  std::vector<std::string_view> request_ids;
  for (const auto& job : jobs) {
    if (!job->spec().request_id.empty()) request_ids.push_back(job->spec().request_id);
  }
  std::vector<std::optional<JobRecord>> originals;
  std::vector<JobId> ids;
  try {
    if (!request_ids.empty()) originals = services_.store.writer().FindRequests(request_ids);
    if (!problem) ids = services_.store.writer().ReserveIds(jobs.size());
  } catch (...) {
    for (const auto& job : jobs) job->Refuse(CurrentRefusal());
    return {};
  }

  JobList blocked;
  auto original = originals.begin();
  for (size_t i = 0; i < jobs.size(); ++i) {
    std::shared_ptr<Job>& job = jobs[i];
    const std::string& request_id = job->spec().request_id;
    if (!request_id.empty()) {
      if (const std::optional<JobRecord>& stored = *original++) {
        AnswerRepeat(*job, *stored);
        continue;
      }
      if (request_ids_.contains(request_id)) {
        deferred_.push_back(std::move(job));
        continue;
      }
    }
    if (problem) {
      job->Refuse(*problem);
      continue;
    }
    job->set_id(ids[i]);
    const Admission admission = Consider(job, again);
    if (admission == Admission::kAccepted) {
      if (!request_id.empty()) request_ids_.insert(request_id);
      accepted_.push_back(std::move(job));
    } else if (admission == Admission::kBlocked) {
      // At once, so that the next job of this call does not pass it.
      if (!again) ++job->station().blocked;
      blocked.push_back(std::move(job));
    }
  }
  return blocked;
}

void Intake::AnswerRepeat(Job& job, const JobRecord& original) {
  if (original.spec->fingerprint != job.spec().fingerprint) {
    job.Refuse({Refusal::Reason::kRequestIdReused,
                fmt::format("request id {} already belongs to job {}, which has other content; "
                            "use a new id for a new job",
                            Quote(job.spec().request_id), original.id)});
    return;
  }
  services_.store.Discard(job.input());
  followers_.Follow(original, std::move(job.reply()));
}

Admission Intake::Consider(const std::shared_ptr<Job>& job, bool again) {
  const JobSpec& spec = job->spec();
  if (IsFinal(job->state())) {
    job->Accept();
    return Admission::kAccepted;
  }
  if (!spec.has_dependencies() && spec.part_of == 0) return Admit(job, again);
  try {
    for (const JobId id : spec.dependencies()) GetJob(services_.store, id);
  } catch (...) {
    job->Refuse(CurrentRefusal());
    return Admission::kRefused;
  }
  job->Release();
  job->Accept();
  return Admission::kAccepted;
}

// Gives the pools a moment to start or end the new jobs. Returns whether that was enough.
bool Intake::Linger() const {
  const Deadline enough = LingerDeadline(accepted_.size());
  // From the last, which is likely to be the only one that is waited for.
  for (auto job = accepted_.rbegin(); job != accepted_.rend(); ++job) {
    const bool settled = internal::PollUntil(enough, [&] { return (*job)->settled(); });
    if (!settled && !(*job)->AwaitSettled(enough)) return false;
  }
  return true;
}

}  // namespace cleave

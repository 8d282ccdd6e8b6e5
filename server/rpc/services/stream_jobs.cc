// StreamJobs. It stops reading while its client is behind with the outcomes or the engine with the
// jobs, and gRPC's flow control then stops the client.
#include <deque>
#include <vector>

#include "server/rpc/services/handlers.h"
#include "server/rpc/services/intake.h"
#include "server/rpc/services/messages.h"
#include "server/rpc/services/outcome_inbox.h"
#include "server/rpc/services/spec_reader.h"

namespace cleave::rpc {
namespace {

// In the units of Load::unanswered: this many small jobs, or 256 MiB of input.
constexpr uint64_t kMaxUnanswered = 256 << 10;
// Few enough that they stay in the cache, and that a huge message lets outcomes out meanwhile.
constexpr size_t kJobsPerSubmit = 256;
// Of jobs that share a spec. Fewer gain nothing from being submitted together, and the slowest of
// them may keep the inputs of all in memory.
constexpr size_t kFewestTogether = 8;
constexpr size_t kBytesTogether = 64 << 10;

class JobStream {
 public:
  JobStream(Call& call, Backend& backend)
      : call_(call), backend_(backend), outcomes_(call, backend.engine, backend.engine.timer()) {}
  ~JobStream() {
    if (!spilled_.empty()) call_.DestroyOffLoop(std::move(spilled_));
  }

  Async Run() {
    call_.StartRead();
    while (true) {
      Step step = Step::kWait;
      co_await call_.Until([&] { return (step = NextStep()) != Step::kWait; });
      if (step == Step::kEnd) break;
      if (step == Step::kSend) call_.StartWrite(ToSlice(outcomes_->TakeMessage()));
      if (step == Step::kSendSpilled) co_await SendSpilled();
      if (step == Step::kSpill) co_await call_.OffLoop([this] { Spill(); });
      if (step == Step::kSubmit) co_await SubmitSome();
    }
  }

 private:
  enum class Step { kWait, kSend, kSendSpilled, kSpill, kSubmit, kEnd };

  Step NextStep() const {
    const OutcomeInbox::Load load = outcomes_->load();
    if (!call_.writing() && !spilled_.empty()) return Step::kSendSpilled;
    if (!call_.writing() && load.messages > 0) return Step::kSend;
    const bool over_buffer = load.bytes > backend_.reply_buffer;
    if (over_buffer && load.messages > 1) return Step::kSpill;
    if (over_buffer || !spilled_.empty()) return Step::kWait;
    if (closed_) return load.unanswered == 0 && load.messages == 0 ? Step::kEnd : Step::kWait;
    const bool has_jobs = !request_.done() || !call_.reading();
    return has_jobs && load.unanswered < kMaxUnanswered ? Step::kSubmit : Step::kWait;
  }

  Async SubmitSome() {
    const bool fresh = request_.done();
    if (fresh) TakeRequest();
    for (size_t room = kJobsPerSubmit; room > 0 && !request_.done(); room -= alike_.size()) {
      const size_t size = request_.ReadAlike(room, kBytesTogether, alike_);
      for (JobView& job : alike_) job.tag = outcomes_->Expect(job.input.size());
      if (size > kMemoryLimit) {
        co_await call_.OffLoop([this] { TakeAlike(); });
      } else {
        TakeAlike();
      }
    }
    SubmitTaken();
    if (request_.done()) encoded_ = {};
    // Last, because gRPC sends a window update for it, which the jobs need not wait for.
    if (fresh && !closed_) call_.StartRead();
  }

  void TakeRequest() {
    closed_ = !call_.TakeMessage(encoded_);
    if (closed_) return;
    request_ = SpecReader({reinterpret_cast<const char*>(encoded_.begin()), encoded_.size()});
  }

  void TakeAlike() {
    std::span<const JobView> jobs = alike_;
    v1::JobSpec common;
    JobSpec spec;
    try {
      common = request_.Common();
      Parse(common, spec);
    } catch (...) {
      for (const JobView& job : jobs) outcomes_->OnRefusal(job.tag, CurrentRefusal());
      return;
    }
    const Interest interest = request_.wait() ? Interest::kResult : Interest::kAcceptance;
    if (jobs.size() >= kFewestTogether) {
      call_.loop()->NoteCrowd();
      SubmitTaken();
      jobs =
          jobs.subspan(backend_.engine.SubmitTogether(spec, jobs, outcomes_.MakeReply(interest)));
    }
    for (const JobView& job : jobs) {
      try {
        submissions_.push_back(Take(backend_.engine, common, spec, job));
        submissions_.back().reply = outcomes_.MakeReply(interest, job.tag);
      } catch (...) {
        outcomes_->OnRefusal(job.tag, CurrentRefusal());
      }
    }
  }

  void SubmitTaken() {
    outcomes_->Announce();
    if (!submissions_.empty()) backend_.engine.Submit(submissions_);
    submissions_.clear();
  }

  // Jobs that were accepted go on finishing however slow the reader is, so outcomes past the buffer
  // wait on disk.
  void Spill() {
    Spool spool(backend_.engine.scratch_dir());
    spool.Append(outcomes_->TakeMessage());
    spilled_.push_back(spool.Finish());
  }

  Async SendSpilled() {
    std::string message;
    co_await call_.OffLoop([&] {
      message = spilled_.front().view();
      spilled_.pop_front();
    });
    call_.StartWrite(ToSlice(std::move(message)));
  }

  Call& call_;
  Backend& backend_;
  const Open<OutcomeInbox> outcomes_;
  grpc::Slice encoded_;
  SpecReader request_;
  std::vector<JobView> alike_;
  bool closed_ = false;
  std::vector<Submission> submissions_;
  // Older than the messages in `outcomes_`.
  std::deque<Bytes> spilled_;
};

}  // namespace

Async StreamJobs(Call& call, Backend& backend) {
  JobStream stream(call, backend);
  co_await stream.Run();
}

}  // namespace cleave::rpc

// StreamJobs. It stops reading while its client is behind with the outcomes or the engine with the
// jobs, and gRPC's flow control then stops the client.
#include <deque>
#include <vector>

#include "server/rpc/services/handlers.h"
#include "server/rpc/services/intake.h"
#include "server/rpc/services/outcome_inbox.h"

namespace cleave::rpc {
namespace {

// In the units of Load::unanswered: this many small jobs, or 256 MiB of input.
constexpr uint64_t kMaxUnanswered = 256 << 10;
// Few enough that they stay in the cache, and that a huge message lets outcomes out meanwhile.
constexpr size_t kJobsPerSubmit = 256;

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
    const bool has_jobs = next_ < request_.specs_size() || !call_.reading();
    return has_jobs && load.unanswered < kMaxUnanswered ? Step::kSubmit : Step::kWait;
  }

  Async SubmitSome() {
    if (next_ == request_.specs_size()) TakeRequest();
    const Interest interest = request_.wait() ? Interest::kResult : Interest::kAcceptance;
    while (next_ < request_.specs_size() && submissions_.size() < kJobsPerSubmit) {
      v1::JobSpec& spec = *request_.mutable_specs(next_++);
      const uint64_t tag = outcomes_->Expect(spec.input().size());
      const auto add = [&] {
        try {
          Take(backend_.engine, spec, submissions_.emplace_back());
          submissions_.back().reply = outcomes_.MakeReply(interest, tag);
        } catch (...) {
          submissions_.pop_back();
          outcomes_->OnRefusal(tag, CurrentRefusal());
        }
      };
      if (IsLarge(spec)) {
        co_await call_.OffLoop(add);
      } else {
        add();
      }
    }
    outcomes_->Announce();
    backend_.engine.Submit(submissions_);
    submissions_.clear();
  }

  void TakeRequest() {
    // A reused message parses without allocating, but keeps the most that it ever held.
    if (call_.bytes_received() > renew_after_) {
      request_ = v1::StreamJobsRequest();
      renew_after_ = call_.bytes_received() + kMemoryLimit;
    }
    closed_ = !call_.TakeMessage(request_);
    if (closed_) {
      request_.Clear();
    } else {
      call_.StartRead();
    }
    next_ = 0;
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
  v1::StreamJobsRequest request_;
  // The first spec of `request_` that has not been submitted.
  int next_ = 0;
  uint64_t renew_after_ = kMemoryLimit;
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

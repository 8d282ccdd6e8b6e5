// The one thread that writes to the store. In each round it takes whatever has come since the last,
// commits it all with one sync, and then looks for stored jobs that can go on. The longer a sync
// takes, the more the next one carries.
//
// Because it alone commits and tells clients, what it reads from the store between two commits is
// current, and no reply can be missed or come twice. The methods are for any other thread.
#pragma once

#include <optional>

#include "cleave/base/function_ref.h"
#include "cleave/base/thread.h"
#include "server/jobs/feeder.h"
#include "server/jobs/intake.h"
#include "server/jobs/journal.h"
#include "server/jobs/store_health.h"

namespace cleave {

class Clerk {
 public:
  // The first round, which takes up what the store holds, is over when this returns.
  Clerk(Services& services, Routing& routing);
  ~Clerk();

  // Runs `call` between two commits, waits for it, and throws what it throws.
  void Call(FunctionRef<void()> call);

  // Within Call: has the jobs that wait for a configuration looked at again.
  void ReviewParkedJobs() { custody_.ReviewParkedJobs(); }

  void Follow(JobId id, Reply reply);
  void Cancel(JobId id, Reply reply);

  // Stops every durable job that this node holds, to go on after the next start.
  void Halt();
  // Commits what is left, and refuses the replies that are still owed.
  void Close();

  std::optional<Refusal> problem() const;
  StoreStats stats() const { return health_.stats(); }

 private:
  // Returns when the next round is due if no mail comes.
  Deadline Round(Deadline wait_until);
  // Runs `step` unless the store has just failed, and returns whether it worked.
  bool TryStore(FunctionRef<void()> step);
  void CatchUp(const Inbox::Mail& mail);
  void Commit();
  Deadline Feed();
  void KeepHouse();

  Services& services_;
  Routing& routing_;
  Sharing* const sharing_;
  StoreHealth health_;
  Followers followers_;
  Journal journal_;
  Intake intake_;
  Custody custody_;
  Feeder feeder_;
  // Set while the store fails: when to try it again.
  std::optional<Deadline> failing_until_;
  Deadline next_look_;
  Deadline next_poll_;
  Deadline next_space_check_;
  Deadline next_upkeep_;
  Time last_fed_;
  bool stopping_ = false;
  Thread thread_;
};

}  // namespace cleave

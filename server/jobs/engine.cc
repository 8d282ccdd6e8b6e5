#include "server/jobs/engine.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <spdlog/spdlog.h>

#include "cleave/base/errors.h"
#include "server/jobs/bundle.h"
#include "server/jobs/clerk.h"
#include "server/jobs/ephemeral_convoy.h"
#include "server/jobs/ephemerals.h"
#include "server/jobs/request.h"
#include "server/jobs/results.h"

namespace cleave {
namespace {

// How long stopped jobs get to end before a drain gives up on them.
constexpr auto kHaltTime = std::chrono::seconds(10);

// Of a batch this is a lower bound: each item is packed behind a length of up to five bytes.
uint64_t InputSize(const Submission& submission) {
  const uint64_t size = submission.input.size;
  return size - std::min(size, 5 * submission.spec.item_count);
}

void CheckReply(const JobSpec& spec, Interest interest) {
  if (!spec.ephemeral) return;
  if (interest == Interest::kAcceptance) {
    RefuseAsInvalid("an ephemeral job ends with the call that sent it, so the call must wait");
  }
  if (spec.batch && interest != Interest::kChanges) {
    RefuseAsInvalid("an ephemeral batch can only be sent with UploadJob, which returns its items");
  }
}

PoolStats StatsOf(Station& station, bool shared) {
  const PoolLoad load = station.pool.Load();
  PoolStats stats{.config = station.pool.config(),
                  .paused = station.pool.paused(),
                  .threads = load.threads,
                  .active_threads = load.active_threads,
                  .busy_time = load.busy_time,
                  .steals = load.steals,
                  .oldest_queued = OldestWait(station)};
  station.tally.Fill(stats);
  if (shared) {
    // Jobs enter and leave the store on any node, so only the store can count them.
    stats.queued = station.pool.executor().Stats().queued + station.backlog;
    stats.waiting = station.waiting;
  }
  return stats;
}

// Whether waiting longer would see no job of this station through.
bool IsQuiet(const std::shared_ptr<Station>& station) {
  const auto executor = station->pool.executor().Stats();
  PoolStats jobs;
  station->tally.Fill(jobs);
  return executor.active_threads == 0 && (executor.queued == 0 || executor.paused) &&
         jobs.running == 0;
}

}  // namespace

struct Engine::Parts {
  Parts(const EngineConfig& config, Store& store, std::filesystem::path scratch_dir)
      : services{store, std::move(scratch_dir)},
        routing(config, store.writer().PausedPools()),
        clerk(std::in_place, services, routing) {}

  // Threads go first, each kind before those that it gives work to.
  ~Parts() {
    clerk.reset();
    services.timer.Stop();
    services.errands.ShutdownNow();
    services.errands.AwaitTermination();
    for (const auto& station : routing.stations()) station->pool.Stop();
  }

  // False if the deadline or the stop came first.
  bool AwaitQuiet(Deadline deadline, const std::stop_token& stop) {
    std::vector<std::shared_ptr<Station>> stations;
    clerk->Call([&] { stations = routing.stations(); });
    while (!std::ranges::all_of(stations, IsQuiet)) {
      if (Clock::now() >= deadline || stop.stop_requested()) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
  }

  Services services;
  Routing routing;
  Ephemerals ephemerals;
  std::optional<Clerk> clerk;
};

Engine::Engine(const EngineConfig& config, Store& store, std::filesystem::path scratch_dir)
    : parts_(std::make_unique<Parts>(config, store, std::move(scratch_dir))) {}

Engine::~Engine() {
  if (parts_->services.phase != Phase::kHalting) Drain({});
}

void Engine::Check(const JobSpec& spec, uint64_t input_size) const {
  const auto catalog = parts_->routing.catalog();
  CheckRequest(spec, input_size, catalog->Resolve(spec)->jobs.limits);
  if (spec.ephemeral && parts_->services.phase == Phase::kServing) return;
  if (const auto refusal = problem()) throw Refusal(*refusal);
}

void Engine::Save(Bytes& input) {
  Refusing([&] { parts_->services.store.Save(input); });
}

void Engine::Submit(std::span<Submission> submissions) {
  Services& services = parts_->services;
  const auto catalog = parts_->routing.catalog();
  const Time now = Now();
  JobList ephemeral;
  JobList for_clerk;
  std::shared_ptr<const JobSpec> latest_spec;
  for (Submission& submission : submissions) {
    const JobSpec& spec = submission.spec;
    std::shared_ptr<const Route> route;
    try {
      route = catalog->Resolve(spec);
      CheckRequest(spec, InputSize(submission), route->jobs.limits);
      CheckReply(spec, submission.reply.interest);
      if (spec.ephemeral && services.phase != Phase::kServing) throw ShuttingDown();
    } catch (...) {
      services.store.Discard(submission.input);
      submission.reply.Refuse(CurrentRefusal());
      continue;
    }
    JobList& list = spec.ephemeral ? ephemeral : for_clerk;
    JobRecord record = NewRecord(submission, route->pool, now, latest_spec);
    list.push_back(std::make_shared<Job>(services, std::move(record), std::move(route),
                                         std::move(submission.reply)));
  }
  // Only now, in one burst: a thread that got them one by one would keep running dry.
  parts_->ephemerals.Track(ephemeral);
  for (std::shared_ptr<Job>& job : ephemeral) {
    if (Admit(job) == Admission::kBlocked) for_clerk.push_back(std::move(job));
  }
  if (!for_clerk.empty()) services.inbox.Arrive(std::move(for_clerk));
}

size_t Engine::SubmitTogether(const JobSpec& spec, std::span<const JobView> jobs,
                              const Reply& reply) {
  Services& services = parts_->services;
  JobSpec longest = spec;
  size_t largest_input = 0;
  for (const JobView& job : jobs) {
    largest_input = std::max(largest_input, job.input.size());
    if (job.request_id.size() > longest.request_id.size()) longest.request_id = job.request_id;
  }
  std::shared_ptr<const Route> route;
  const std::exception_ptr refusal = ThrownBy([&] {
    route = parts_->routing.catalog()->Resolve(spec);
    CheckRequest(longest, largest_input, route->jobs.limits);
  });
  if (refusal || largest_input > kMemoryLimit || services.phase != Phase::kServing) return 0;

  if (!spec.ephemeral) {
    if (!Bundle::Suits(spec, *route)) return 0;
    services.inbox.Arrive(std::make_shared<const Bundle>(spec, route, jobs, reply));
    route->station->pool.executor().ExpectTasks();
    return jobs.size();
  }
  if (reply.interest != Interest::kResult || !Convoy::CanRun(spec, *route) ||
      !NoneAhead(*route->station)) {
    return 0;
  }
  const auto convoy =
      std::make_shared<EphemeralConvoy>(services, spec, std::move(route), jobs, reply.listener);
  return parts_->ephemerals.Track(convoy, reply.listener) ? convoy->Admit() : 0;
}

void Engine::Follow(JobId id, Reply reply) { parts_->clerk->Follow(id, std::move(reply)); }

void Engine::Cancel(JobId id, Reply reply) { parts_->clerk->Cancel(id, std::move(reply)); }

void Engine::Forget(Listener& listener) { parts_->ephemerals.Forget(listener); }

Submission Engine::PrepareRetry(JobId id, std::string request_id) {
  Store& store = parts_->services.store;
  const JobRecord job = Get(id);
  const State state = job.status.state;
  if (!IsFinal(state) || state == State::kSucceeded) {
    throw Refusal(Refusal::Reason::kWrongState,
                  fmt::format("job {} is {}; only a job that ended without success can be retried",
                              id, kStateNames[state]));
  }
  Submission retry{.spec = *job.spec, .input = Readable(store, store.ReadInput(id))};
  retry.spec.request_id = std::move(request_id);
  retry.spec.retry_of = id;
  Save(retry.input);
  return retry;
}

void Engine::Delete(JobId id) {
  parts_->clerk->Call([&] { parts_->services.store.writer().Delete(id); });
}

JobRecord Engine::Get(JobId id) { return GetJob(parts_->services.store, id); }

JobPage Engine::List(const JobQuery& query) { return parts_->services.store.List(query); }

Bytes Engine::ReadOutput(const JobRecord& job) {
  if (job.spec->batch) {
    throw Refusal(Refusal::Reason::kWrongState,
                  fmt::format("job {} is a batch; read its results with ReadItems", job.id));
  }
  if (job.status.state != State::kSucceeded) {
    throw Refusal(Refusal::Reason::kWrongState, fmt::format("job {} has no output: it is {}",
                                                            job.id, kStateNames[job.status.state]));
  }
  return Readable(parts_->services.store, job.status.output);
}

std::vector<ItemRun> Engine::ReadItems(const JobRecord& job, Listener& listener,
                                       ItemCursor& cursor) {
  const bool ended = IsFinal(job.status.state);
  if (job.spec->ephemeral) {
    return Ephemerals::OutboxOf(listener)->Take(cursor, ended, kItemPageSize);
  }
  return ReadItemPage(parts_->services.store, job.id, cursor, ended);
}

std::vector<LogChunk> Engine::ReadLog(JobId id, uint32_t attempt, uint64_t offset) {
  return parts_->services.store.ReadLog(id, attempt, offset);
}

void Engine::Backup(const std::filesystem::path& directory) {
  parts_->services.store.Backup(directory);
}

void Engine::Reconfigure(const EngineConfig& config) {
  parts_->clerk->Call([&] {
    parts_->routing.Apply(config);
    parts_->clerk->ReviewParkedJobs();
  });
}

void Engine::ChangePool(std::string_view name, const PoolChange& change) {
  parts_->clerk->Call([&] { Refusing([&] { parts_->routing.ChangePool(name, change); }); });
}

void Engine::SetPaused(std::string_view name, bool paused) {
  parts_->clerk->Call([&] {
    parts_->routing.catalog()->station(name);
    StoreWriter& writer = parts_->services.store.writer();
    writer.SetPaused(name, paused);
    parts_->routing.SetPaused(writer.PausedPools());
  });
}

void Engine::Drain(std::chrono::nanoseconds grace, std::stop_token hurry) {
  parts_->services.phase = Phase::kDraining;
  // The round of this call hands unstarted jobs back to a shared store.
  parts_->clerk->Call([] {});
  parts_->AwaitQuiet(DeadlineAfter(grace), hurry);
  parts_->services.phase = Phase::kHalting;
  parts_->clerk->Halt();
  parts_->ephemerals.Halt();
  if (!parts_->AwaitQuiet(DeadlineAfter(kHaltTime), {})) {
    spdlog::error("some jobs ignore the request to stop");
  }
  parts_->clerk->Close();
}

std::vector<DeclaredKind> Engine::kinds() const {
  return parts_->routing.catalog()->config().kinds;
}

JobLimits Engine::limits() const { return parts_->routing.catalog()->config().jobs.limits; }

const std::filesystem::path& Engine::scratch_dir() const { return parts_->services.scratch_dir; }

Timer& Engine::timer() { return parts_->services.timer; }

std::optional<Refusal> Engine::problem() const { return parts_->clerk->problem(); }

EngineStats Engine::Stats() const {
  EngineStats stats{.store = parts_->clerk->stats()};
  stats.store.shared = parts_->services.shared;
  stats.store.nodes = parts_->services.nodes;
  const auto catalog = parts_->routing.catalog();
  for (const auto& [name, station] : catalog->stations())
    stats.pools.push_back(StatsOf(*station, parts_->services.shared));
  return stats;
}

PoolStats Engine::Stats(std::string_view pool) const {
  return StatsOf(parts_->routing.catalog()->station(pool), parts_->services.shared);
}

}  // namespace cleave

// How jobs, kinds and pools look, to people and as JSON.
#pragma once

#include <chrono>
#include <span>
#include <string>

#include "cleave/client/job.h"
#include "cleave/client/server.h"
#include "client/command/arguments.h"
#include "client/command/json.h"
#include "client/command/table.h"

namespace cleave::client {

Json ToJson(const Job& job);
Json ToJson(const ItemResult& item);
Json ToJson(const Kind& kind);
Json ToJson(const Pool& pool);

double Seconds(std::chrono::nanoseconds duration);

// Such as "job 42", or "the job" for an ephemeral one.
std::string NameOf(const Job& job);
// Of the latest attempt, so far. Empty before it starts.
std::string RunTime(const Job& job);
// Such as "120/500 items, 2 failed". Empty when there is nothing to tell.
std::string ProgressOf(const Job& job);
// The state, with the job's progress or what it waits for.
std::string Situation(const Job& job);
// Everything about a job, a line for each fact.
std::string Details(const Job& job);

Table JobTable();
void AddRow(Table& table, const Job& job);

// Such as "3/10000".
std::string QueueOf(const Pool& pool);
std::string PoolTable(std::span<const Pool> pools);
std::string KindTable(std::span<const Kind> kinds);

// Says on standard error why a final job did not succeed, if it did not.
ExitStatus Conclude(const Job& job);

}  // namespace cleave::client

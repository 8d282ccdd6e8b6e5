// The commands that call a server. Errors are exceptions, which main turns into an exit status.
#pragma once

#include <string>

#include "cleave/base/function_ref.h"
#include "cleave/client/client.h"
#include "client/command/arguments.h"

namespace cleave::client {

using Command = ExitStatus(Client&, const Arguments&);

// In run_commands.cc.
Command RunCommand, SubmitCommand, BatchCommand, ResultCommand, WaitCommand;

Input OpenInput(const Arguments& arguments);
// Prints the id of a job that was just submitted.
ExitStatus Announce(const Job& job, const Arguments& arguments);

// In job_commands.cc.
Command StatusCommand, WatchCommand, LogsCommand, ListCommand;
Command CancelCommand, RetryCommand, DeleteCommand;

// Acts on every job that was named, past any that is missing, and returns the worst status.
ExitStatus ForEachJob(const Arguments& arguments, FunctionRef<ExitStatus(const JobId&)> act);
// Such as "42 succeeded".
std::string StateLine(const Job& job, const Arguments& arguments);

// In server_commands.cc.
Command KindsCommand, PoolsCommand, PoolSetCommand, PoolPauseCommand, PoolResumeCommand;
Command HealthCommand, BackupCommand;

// In files of their own.
Command TopCommand, BenchCommand;

}  // namespace cleave::client

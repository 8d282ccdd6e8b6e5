// The stream of one call of Client::RunEach, carried by the thread that made the call.
#pragma once

#include <cstdint>

#include "cleave/base/function_ref.h"
#include "client/library/job_stream.h"

namespace cleave::client {

class EachStream final : private JobStream {
 public:
  // For what does not fit the stream.
  struct Large {
    FunctionRef<Result(std::string_view input)> run;
    FunctionRef<Result(Result)> with_output;
  };

  EachStream(Connection& connection, size_t max_in_flight, Items inputs,
             const EachObserver& observer, Large large)
      : JobStream(connection, max_in_flight),
        inputs_(std::move(inputs)),
        observer_(observer),
        large_(large) {}

  void Run(const JobSpec& spec);

 private:
  void Receive(std::span<const Answer> answers) override;
  void Refill();
  // Tells the observer what `get` returns or throws.
  void Report(uint64_t index, auto get) const;

  const Items inputs_;
  const EachObserver& observer_;
  const Large large_;
  uint64_t next_index_ = 0;
};

}  // namespace cleave::client

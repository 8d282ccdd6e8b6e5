#include "client/library/each_stream.h"

#include <optional>

#include "client/library/messages.h"

namespace cleave::client {

void EachStream::Run(const JobSpec& spec) {
  if (!spec.request_id.empty()) {
    throw InvalidRequest("a request id names one job, so RunEach cannot take one");
  }
  // No other thread can reach this stream, so nothing here takes the mutex.
  SetSpec(spec);
  for (Refill(); has_unsent();) Carry();
}

void EachStream::Report(uint64_t index, auto get) const {
  std::optional<Result> result;
  try {
    result = get();
  } catch (const Error& error) {
    if (!observer_.on_refusal) throw;
    observer_.on_refusal(index, error);
  }
  if (result && observer_.on_result) observer_.on_result(index, *result);
}

void EachStream::Receive(std::span<const Answer> answers) {
  for (const Answer& answer : answers) {
    if (answer.error) {
      Report(answer.ticket, [&]() -> Result { std::rethrow_exception(answer.error); });
      continue;
    }
    Result result = answer.outcome->ToResult();
    if (answer.outcome->lacks_output()) {
      Report(answer.ticket, [&] { return large_.with_output(std::move(result)); });
    } else if (observer_.on_result) {
      observer_.on_result(answer.ticket, result);
    }
  }
  Refill();
}

void EachStream::Refill() {
  while (has_room() && !closing()) {
    const std::optional<std::string_view> input = inputs_();
    if (!input) {
      Close();
    } else if (input->size() <= kMessageBytes) {
      Add(*input, /*wait=*/true, next_index_++);
    } else {
      Report(next_index_++, [&] { return large_.run(*input); });
    }
  }
}

}  // namespace cleave::client

#include "client/library/outcome_view.h"

#include "cleave/client/error.h"
#include "client/library/messages.h"
#include "util/wire.h"

namespace cleave::client {
namespace {

void RequireSound(bool sound) {
  if (!sound) throw Error("the server sent a damaged message");
}

template <typename Message>
Message Parsed(std::string_view encoded) {
  Message message;
  RequireSound(message.ParseFromArray(encoded.data(), static_cast<int>(encoded.size())));
  return message;
}

void ReadOutcome(std::string_view encoded, OutcomeView& outcome) {
  using Outcome = v1::Outcome;
  while (const auto field = wire::TakeField(encoded)) {
    field->Read(Outcome::kIndexFieldNumber, outcome.index);
    field->Read(Outcome::kIdFieldNumber, outcome.id);
    field->Read(Outcome::kStateFieldNumber, outcome.state);
    field->Read(Outcome::kOutputFieldNumber, outcome.output);
    field->Read(Outcome::kOutputSizeFieldNumber, outcome.output_size);
    field->Read(Outcome::kFailureFieldNumber, outcome.failure);
    field->Read(Outcome::kRefusalFieldNumber, outcome.refusal);
  }
  RequireSound(encoded.empty());
}

}  // namespace

Result OutcomeView::ToResult() const {
  Result result{JobId(id), DecodeState(state), std::string(output)};
  if (!failure.empty()) result.failure = Decode(Parsed<v1::Failure>(failure));
  return result;
}

v1::Refusal OutcomeView::ToRefusal() const { return Parsed<v1::Refusal>(refusal); }

void ReadOutcomes(std::string_view response, std::vector<OutcomeView>& outcomes) {
  outcomes.clear();
  while (const auto field = wire::TakeField(response)) {
    if (!field->Is(v1::StreamJobsResponse::kOutcomesFieldNumber, wire::kBytes)) continue;
    ReadOutcome(field->bytes, outcomes.emplace_back());
  }
  RequireSound(response.empty());
}

}  // namespace cleave::client

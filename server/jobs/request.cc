#include "server/jobs/request.h"

#include <fmt/format.h>

#include "server/config/kind_config.h"
#include "server/jobs/refusal.h"
#include "util/units.h"

namespace cleave {
namespace {

// Together these keep a job, with every attempt's error and 1 MiB of output, within one message.
constexpr size_t kMaxRequestId = 256;
constexpr size_t kMaxLabels = 64;
constexpr size_t kMaxLabelBytes = 8 << 10;
constexpr size_t kMaxParamBytes = 64 << 10;
constexpr size_t kMaxDependencies = 1000;

std::string Number(uint64_t count) { return std::to_string(count); }

void CheckLimit(std::string_view what, uint64_t value, uint64_t limit,
                std::string (*format)(uint64_t), std::string_view setting = "") {
  if (value <= limit) return;
  throw Refusal(Refusal::Reason::kLimitExceeded,
                fmt::format("{} passes the limit of {}{}", what, format(limit), setting));
}

size_t TextSize(const Params& pairs) {
  size_t size = 0;
  for (const auto& [key, value] : pairs) size += key.size() + value.size();
  return size;
}

// Writes fields so that no two different sequences of them read the same.
class Canonical {
 public:
  void Put(uint64_t number) { bytes_.append(std::string_view(Raw(number), sizeof number)); }

  void Put(std::string_view text) {
    Put(text.size());
    bytes_.append(text);
  }

  void Put(const Params& pairs) {
    Put(pairs.size());
    for (const auto& [key, value] : pairs) {
      Put(key);
      Put(value);
    }
  }

  void Put(const std::vector<JobId>& ids) {
    Put(ids.size());
    for (const JobId id : ids) Put(id);
  }

  template <typename... Fields>
  static uint64_t Hash(const Fields&... fields) {
    Canonical canonical;
    (canonical.Put(fields), ...);
    return Checksum({canonical.bytes_.data(), canonical.bytes_.size()});
  }

 private:
  static const char* Raw(const uint64_t& number) { return reinterpret_cast<const char*>(&number); }

  fmt::memory_buffer bytes_;
};

}  // namespace

void CheckRequest(const JobSpec& spec, uint64_t input_size, const JobLimits& limits) {
  const size_t dependencies = spec.after.size() + spec.input_from.size();
  CheckLimit("the input", input_size, limits.input_size, FormatSize, " (limits.input_size)");
  CheckLimit("the number of items", spec.item_count, limits.batch_items, Number,
             " (limits.batch_items)");
  CheckLimit("the request id", spec.request_id.size(), kMaxRequestId, FormatSize);
  CheckLimit("the number of labels", spec.labels.size(), kMaxLabels, Number);
  CheckLimit("the size of the labels", TextSize(spec.labels), kMaxLabelBytes, FormatSize);
  CheckLimit("the size of the parameters", TextSize(spec.params), kMaxParamBytes, FormatSize);
  CheckLimit("the number of jobs to wait for", dependencies, kMaxDependencies, Number);
  CheckLimit("the number of retries", spec.retries.value_or(0), kMaxRetries, Number);

  if (spec.labels.contains("")) RefuseAsInvalid("a label needs a name");
  if (spec.timeout && spec.timeout->count() <= 0) RefuseAsInvalid("the time-out must be above 0");
  if (spec.ephemeral && dependencies > 0) {
    RefuseAsInvalid("an ephemeral job is not stored, so it cannot wait for other jobs");
  }
  if (!spec.input_from.empty() && (spec.batch || input_size > 0)) {
    RefuseAsInvalid("a job that takes its input from other jobs can have no input or items itself");
  }
}

uint64_t Fingerprint(const JobSpec& spec, const Bytes& input) {
  return Canonical::Hash(spec.kind, spec.pool, spec.params, spec.labels, spec.priority,
                         spec.timeout ? spec.timeout->count() : 0,
                         spec.retries ? *spec.retries + 1 : 0, spec.after, spec.input_from,
                         spec.retry_of, spec.batch, spec.fail_fast,
                         input.data.size() == input.size ? Checksum(input.data) : input.checksum);
}

}  // namespace cleave

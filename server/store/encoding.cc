#include "server/store/encoding.h"

#include <array>
#include <concepts>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include "server/jobs/refusal.h"
#include "util/varint.h"

namespace cleave {
namespace {

template <typename T>
concept Number = std::integral<T> || std::is_enum_v<T>;

// Each Fields lists a value's members once, for both directions. T is const when encoding.
template <typename T, typename Value>
concept Is = std::same_as<std::remove_const_t<T>, Value>;

void Fields(auto& codec, Is<JobSpec> auto& spec) {
  codec(spec.kind, spec.pool, spec.fingerprint, spec.params, spec.labels, spec.priority,
        spec.timeout, spec.retries, spec.after, spec.input_from, spec.retry_of, spec.batch);
  if (spec.batch) codec(spec.fail_fast, spec.item_count, spec.part_of);
  if (spec.part_of != 0) codec(spec.part_of_attempt, spec.pieces);
}

void Fields(auto& codec, Is<FailedAttempt> auto& attempt) {
  codec(attempt.number, attempt.start_time, attempt.end_time, attempt.error);
}

void Fields(auto& codec, Is<JobStatus> auto& status) {
  codec(status.state, status.failure.message, status.failure.bad_input, status.progress.done,
        status.progress.total, status.progress.failed_items, status.attempts, status.failures,
        status.crashes, status.failed_attempts, status.create_time, status.start_time,
        status.end_time, status.wake_time, status.wait_reason, status.output);
}

// Numbers are base-128 varints, and a time other than "not yet" counts from the time before it.
class Encoder {
 public:
  explicit Encoder(std::string& out) : out_(out) {}
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  void operator()(const auto&... values) { (Put(values), ...); }

  // Must come last.
  void Flush() {
    out_.append(numbers_.data(), end_ - numbers_.data());
    end_ = numbers_.data();
  }

 private:
  [[gnu::always_inline]] void Put(Number auto number) {
    if (numbers_.data() + numbers_.size() - end_ < kLongestVarint) Flush();
    end_ = WriteVarint(end_, static_cast<uint64_t>(number));
  }

  void Put(std::chrono::nanoseconds duration) { Put(duration.count()); }

  void Put(Time time) {
    const uint64_t ticks = time.time_since_epoch().count();
    Put(ticks != 0);
    if (ticks != 0) Put(ticks - std::exchange(last_ticks_, ticks));
  }

  void Put(const std::string& text) {
    Put(text.size());
    if (text.empty()) return;
    Flush();
    out_ += text;
  }

  void Put(const Params& params) {
    Put(params.size());
    for (const auto& [key, value] : params) (*this)(key, value);
  }

  void Put(const Bytes& bytes) {
    const Place place = PlaceOf(bytes);
    if (place != Place::kBlob && bytes.data.size() != bytes.size) {
      throw std::logic_error("large bytes must be saved before they are committed");
    }
    Put(place);
    if (place == Place::kInline) Put(bytes.data);
    if (place == Place::kRow) Put(bytes.size);
    if (place == Place::kBlob) (*this)(bytes.size, bytes.blob, bytes.checksum);
  }

  void Put(const FailedAttempt& attempt) { Fields(*this, attempt); }

  template <typename T>
  void Put(const std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }

  template <typename T>
  void Put(const std::vector<T>& values) {
    Put(values.size());
    for (const T& value : values) Put(value);
  }

  std::string& out_;
  // On their way to `out_`, which is slow to grow by a byte.
  std::array<char, 64> numbers_;
  char* end_ = numbers_.data();
  uint64_t last_ticks_ = 0;
};

class Decoder {
 public:
  Decoder(JobId id, std::string_view in) : id_(id), in_(in) {}

  void operator()(auto&... values) { (Get(values), ...); }

  void Require(bool sound) const {
    if (sound) return;
    throw Refusal(Refusal::Reason::kDataLoss, fmt::format("the record of job {} is damaged", id_));
  }

  bool done() const { return in_.empty(); }

 private:
  uint64_t Varint() {
    const std::optional<uint64_t> number = TakeVarint(in_);
    Require(number.has_value());
    return *number;
  }

  // Every element takes at least a byte, so damage cannot ask for a huge allocation.
  size_t Count() {
    const uint64_t count = Varint();
    Require(count <= in_.size());
    return count;
  }

  template <Number T>
  void Get(T& number) {
    number = static_cast<T>(Varint());
  }

  void Get(std::chrono::nanoseconds& duration) { duration = std::chrono::nanoseconds(Varint()); }

  void Get(Time& time) {
    if (Varint() != 0) time = Time(Time::duration(last_ticks_ += Varint()));
  }

  void Get(std::string& text) {
    const size_t size = Count();
    text = in_.substr(0, size);
    in_.remove_prefix(size);
  }

  void Get(Params& params) {
    for (size_t left = Count(); left > 0; --left) {
      std::string key;
      Get(key);
      Get(params[std::move(key)]);
    }
  }

  void Get(Bytes& bytes) {
    Place place{};
    Get(place);
    if (place == Place::kInline) {
      Get(bytes.data);
      bytes.size = bytes.data.size();
    }
    if (place == Place::kRow) Get(bytes.size);
    if (place == Place::kBlob) (*this)(bytes.size, bytes.blob, bytes.checksum);
    Require(place == PlaceOf(bytes));
  }

  void Get(FailedAttempt& attempt) { Fields(*this, attempt); }

  template <typename T>
  void Get(std::optional<T>& value) {
    if (Varint() != 0) Get(value.emplace());
  }

  template <typename T>
  void Get(std::vector<T>& values) {
    values.resize(Count());
    for (T& value : values) Get(value);
  }

  const JobId id_;
  std::string_view in_;
  uint64_t last_ticks_ = 0;
};

}  // namespace

void EncodeSpec(const JobSpec& spec, const Bytes& input, std::string& out) {
  Encoder encoder(out);
  Fields(encoder, spec);
  encoder(input);
  encoder.Flush();
}

void EncodeStatus(const JobStatus& status, std::string& out) {
  Encoder encoder(out);
  Fields(encoder, status);
  encoder.Flush();
}

JobRecord DecodeJob(JobId id, std::string_view request_id, std::string_view spec,
                    std::string_view status) {
  auto decoded_spec = std::make_shared<JobSpec>();
  decoded_spec->request_id = request_id;
  JobRecord job{.id = id, .spec = decoded_spec};

  Decoder spec_decoder(id, spec);
  Fields(spec_decoder, *decoded_spec);
  spec_decoder(job.input);
  spec_decoder.Require(spec_decoder.done());

  Decoder status_decoder(id, status);
  Fields(status_decoder, job.status);
  status_decoder.Require(status_decoder.done() &&
                         static_cast<size_t>(job.status.state) < kStateNames.names.size());
  return job;
}

}  // namespace cleave

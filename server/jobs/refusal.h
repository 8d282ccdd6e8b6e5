#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "util/text.h"

namespace cleave {

// Why a request was not carried out. The message is printable and says what to do.
class Refusal : public std::runtime_error {
 public:
  enum class Reason {
    kInvalidRequest,
    kLimitExceeded,
    kNotFound,
    kRequestIdReused,
    // The job is not in a state that allows the request.
    kWrongState,
    kQueueFull,
    kDiskFull,
    // The request may or may not have taken effect; repeat it with its request id.
    kStoreUnavailable,
    kShuttingDown,
    kDataLoss,
  };

  static constexpr EnumNames<Reason, 10> kReasonNames{
      {"INVALID_REQUEST", "LIMIT_EXCEEDED", "NOT_FOUND", "REQUEST_ID_REUSED", "WRONG_STATE",
       "QUEUE_FULL", "DISK_FULL", "STORE_UNAVAILABLE", "SHUTTING_DOWN", "DATA_LOSS"}};

  Refusal(Reason reason, const std::string& message)
      : std::runtime_error(message), reason(reason) {}

  Reason reason;
  // For kQueueFull: the pool, and how soon it is likely to have room.
  std::string pool;
  std::chrono::milliseconds retry_delay{0};
};

// The exception being handled, as a refusal: a full disk and other I/O errors are the store's.
Refusal CurrentRefusal();

// Calls `fn`, and turns what it throws into a refusal.
template <typename F>
decltype(auto) Refusing(F&& fn) {
  try {
    return fn();
  } catch (...) {
    throw CurrentRefusal();
  }
}

[[noreturn]] inline void RefuseAsInvalid(const std::string& message) {
  throw Refusal(Refusal::Reason::kInvalidRequest, message);
}

inline Refusal NoSuchJob(int64_t id) {
  return {Refusal::Reason::kNotFound,
          "there is no job " + std::to_string(id) + "; it may have been deleted or have expired"};
}

inline Refusal ShuttingDown() {
  return {Refusal::Reason::kShuttingDown, "the server is shutting down; try again shortly"};
}

}  // namespace cleave

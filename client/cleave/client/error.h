// Why a request was not carried out. A job that ran and failed is not an error: see Job::failure.
#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <utility>

namespace cleave::client {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string reason = {})
      : std::runtime_error(message), reason_(std::move(reason)) {}

  // The server's name for the cause, such as QUEUE_FULL. Empty if the server gave none.
  const std::string& reason() const { return reason_; }

 private:
  std::string reason_;
};

// The request, or the client's options, cannot work as they stand.
class InvalidRequest : public Error {
 public:
  using Error::Error;
};

class NotFound : public Error {
 public:
  using Error::Error;
};

// A request id was used for something else, or the job's state does not allow the request.
class Conflict : public Error {
 public:
  using Error::Error;
};

// A queue or the disk is full. The job was not accepted.
class Overloaded : public Error {
 public:
  Overloaded(const std::string& message, std::string reason, std::chrono::nanoseconds retry_delay)
      : Error(message, std::move(reason)), retry_delay_(retry_delay) {}

  // How soon there is likely to be room; 0 when the server cannot tell.
  std::chrono::nanoseconds retry_delay() const { return retry_delay_; }

 private:
  std::chrono::nanoseconds retry_delay_;
};

// The server or its store cannot be reached. A request under way may have taken effect.
class Unavailable : public Error {
 public:
  using Error::Error;
};

// The credentials are missing, wrong or too weak.
class NotAllowed : public Error {
 public:
  using Error::Error;
};

}  // namespace cleave::client

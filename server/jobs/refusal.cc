#include "server/jobs/refusal.h"

#include <system_error>

#include "cleave/kind.h"

namespace cleave {

Refusal CurrentRefusal() {
  using enum Refusal::Reason;
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const BadInput& error) {
    return {kInvalidRequest, Printable(error.what())};
  } catch (const std::invalid_argument& error) {
    return {kInvalidRequest, Printable(error.what())};
  } catch (const std::system_error& error) {
    const bool full = error.code().value() == ENOSPC || error.code().value() == EDQUOT;
    return {full ? kDiskFull : kStoreUnavailable, Printable(error.what())};
  } catch (const std::exception& error) {
    return {kStoreUnavailable, Printable(error.what())};
  }
}

}  // namespace cleave

#pragma once

#include "server/store/postgres/connection.h"

namespace cleave::postgres {

// Creates the schema `cleave` unless it is there, however many nodes try at once. Refuses, and
// leaves untouched, one of a newer format.
void EnsureSchema(Connection& db);

}  // namespace cleave::postgres

// Succeeds if the installed client library links, runs, and finds nobody at the address given.

#include "cleave/client/client.h"

int main(int /*argc*/, char** argv) {
  try {
    const cleave::client::Client client({.server = argv[1]});
  } catch (const cleave::client::Unavailable&) {
    return 0;
  }
  return 1;
}

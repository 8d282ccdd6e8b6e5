// The plugin of docs/plugins.md.
#include "plugins_1.inc"

// Standard output, standard error, and the line of progress that shares a terminal with them. For
// any thread.
#pragma once

#include <cstddef>
#include <string_view>

namespace cleave::client {

// The reader of standard output has gone, as `head` does.
struct OutputClosed {};

// Unbuffered. Throws OutputClosed or std::system_error.
void Print(std::string_view bytes);

// One printable line on standard error, after the program's name.
void Warn(std::string_view message);

// Replaces the line of progress, or removes it if `line` is empty. Standard error is a terminal.
void ShowProgress(std::string_view line);

struct TerminalSize {
  size_t columns;
  size_t rows;
};

TerminalSize SizeOfTerminal(int fd);

// Ends the process as `signal` does by default, so that a shell sees why it ended.
[[noreturn]] void DieOf(int signal);

}  // namespace cleave::client

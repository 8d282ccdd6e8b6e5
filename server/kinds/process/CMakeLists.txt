cleave_library(
  cleave_process_kinds
  SOURCES arguments.cc
          child.cc
          chunk_outputs.cc
          command.cc
          command_kind.cc
          guardian.cc
          pipes.cc
          process_tree.cc
          program.cc
          protocol.cc
          script.cc
          spawn.cc
          split_lines.cc
          task_tree.cc
          warm_workers.cc
          worker_kind.cc
          worker_process.cc
  PUBLIC cleave_plugin
  PRIVATE cleave_util absl::strings absl::time)

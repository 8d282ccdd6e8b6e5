add_library(
  cleave_core STATIC
  cleave/base/cpus.cc
  cleave/base/futex.cc
  cleave/base/thread.cc
  cleave/base/timer.cc
  cleave/base/vigil.cc
  cleave/executor/crew.cc
  cleave/executor/options.cc
  cleave/executor/thread_pool_executor.cc
  cleave/executor/work_queue.cc
  cleave/executor/work_stealing_executor.cc
  cleave/forkjoin/asymmetric_fence.cc
  cleave/forkjoin/context.cc
  cleave/forkjoin/deque.cc
  cleave/forkjoin/fork_join_pool.cc
  cleave/forkjoin/scheduler.cc
  cleave/forkjoin/scope.cc
  cleave/forkjoin/worker.cc
  cleave/future/state.cc
  cleave/future/timer.cc)
add_library(cleave::core ALIAS cleave_core)
set_target_properties(cleave_core PROPERTIES EXPORT_NAME core POSITION_INDEPENDENT_CODE ON)
target_include_directories(cleave_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(cleave_core PUBLIC Threads::Threads)
# Position-independent code would otherwise not inline one exported function into another.
target_compile_options(cleave_core PRIVATE -fno-semantic-interposition)
# As one unity file it reaches GCC's usual limit, after which even unlocking a mutex is a call.
target_compile_options(cleave_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)
cleave_compile_options(cleave_core)

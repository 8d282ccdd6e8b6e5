/* base/futex.h: a thread that checks its condition and parks is always woken. This is how a joiner
   waits for its thieves.

   A thief's store to `done` may wait in its store buffer until its next read-modify-write. */

#define THIEVES 2

mtype = {kEmpty, kParked, kNotified};
mtype state = kEmpty;
byte done, buffered;
bool in_kernel;

active proctype StoreBuffer() {
end:
  do
  :: atomic { buffered > 0 -> buffered--; done++ }
  od
}

active [THIEVES] proctype Thief() {
  bool parked;
  buffered++;
#ifdef NO_EXCHANGE
  /* The tempting shortcut: a plain load, to skip the exchange when nobody is parked. */
  if :: state != kParked -> goto finished :: else fi;
#endif
  atomic { buffered == 0 -> parked = state == kParked; state = kNotified };
  if :: parked -> in_kernel = false :: else fi;
finished:
  skip
}

active proctype Joiner() {
  do
  :: done == THIEVES -> break
  :: else ->
     atomic { if :: state == kEmpty -> state = kParked :: else fi };
     do
     :: state == kParked ->
#ifdef NO_RECHECK
        in_kernel = true;
#else
        in_kernel = state == kParked; /* The kernel compares and queues in one step. */
#endif
        !in_kernel
     :: else -> break
     od;
     state = kEmpty
  od
}

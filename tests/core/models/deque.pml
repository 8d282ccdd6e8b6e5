/* forkjoin/deque.h: every frame that is pushed is run exactly once, by its owner or by a thief.

   The owner's stores to `top` and to the slots wait in a store buffer, and reach memory at any
   later time, in order. Its other stores, and all of a thief's, are made under the mutex and
   fenced. With FENCED, the owner fences instead of the thief calling membarrier. */

#define FRAMES 3
#define TOP FRAMES /* The address of `top`. The slots are below it. */

byte memory[FRAMES + 1];
chan buffer = [2 * FRAMES] of {byte, byte};
byte split, bottom;
bool locked;
byte runs[FRAMES];

inline lock() { atomic { !locked -> locked = true } }
inline run_frame(frame) { d_step { runs[frame]++; assert(runs[frame] == 1) } }

inline store_top(value) {
  buffer!TOP, value;
#ifdef FENCED
  empty(buffer);
#endif
}

active proctype StoreBuffer() {
  byte address, value;
end:
  do
  :: atomic { buffer?address, value -> memory[address] = value; address = 0; value = 0 }
  od
}

active proctype Owner() {
  byte top, pushed, own[FRAMES];
  do
  :: pushed < FRAMES -> /* Push */
     own[top] = pushed;
     buffer!top, pushed;
     pushed++;
     top++;
     store_top(top)
  :: top > 0 -> /* Pop */
     top--;
     store_top(top);
     if
     :: top >= split -> run_frame(own[top])
     :: else ->
        empty(buffer);
        lock();
        if :: split > top -> split = top :: else fi;
#ifdef NO_BOTTOM_CHECK
        run_frame(own[top]);
#else
        if :: bottom <= top -> run_frame(own[top]) :: else -> bottom = top fi;
#endif
        locked = false
     fi;
     assert(runs[own[top]] == 1) /* If the owner did not get it, a thief has it. */
  :: top > 0 -> /* Publish */
     empty(buffer);
     lock();
     split = top;
     locked = false
  :: pushed == FRAMES && top == 0 -> break
  od
}

active [2] proctype Thief() {
  byte old, wanted, seen;
end:
  do
  :: lock(); /* Steal */
     if
     :: split > bottom -> run_frame(memory[bottom]); bottom++
     :: else
     fi;
     locked = false
  :: lock(); /* Expose */
     old = split;
     wanted = memory[TOP];
     if
     :: wanted > old ->
        split = wanted;
#if !defined(FENCED) && !defined(NO_MEMBARRIER)
        empty(buffer);
#endif
#ifndef NO_RECHECK
        seen = memory[TOP];
        split = (seen < old -> old : (seen > wanted -> wanted : seen));
#endif
     :: else
     fi;
     d_step { old = 0; wanted = 0; seen = 0; locked = false }
  od
}

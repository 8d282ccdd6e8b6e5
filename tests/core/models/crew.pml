/* executor/crew.h: no queued task is left waiting while a thread sleeps.

   One quick task is submitted, and then a long one for each thread, so a lost wake-up leaves the
   submitter waiting for ever. Each atomic block is a section under a mutex, or one sequentially
   consistent operation, so store buffers add no behaviour. */

#define THREADS 3
#define TASKS (THREADS + 1)

byte queued, taken, searching;
bool asleep[THREADS];
bool locked;

inline lock() { atomic { !locked -> locked = true } }

inline notify() {
  if
  :: searching == 0 ->
     atomic {
       if
       :: asleep[0] -> searching++; asleep[0] = false
       :: asleep[1] -> searching++; asleep[1] = false
       :: asleep[2] -> searching++; asleep[2] = false
       :: else
       fi
     }
  :: else
  fi
}

active proctype Submitter() {
  byte task;
  for (task : 1 .. TASKS) {
    lock();
    queued++;
    notify();
    locked = false
  }
  taken == TASKS
}

active [THREADS] proctype Thread() {
  bool last, quick;
idle:
  searching++;
search:
  if
  :: atomic { queued > 0 -> queued--; taken++; quick = taken == 1 };
     atomic { searching--; last = searching == 0 };
#ifndef NO_CHAIN
     if
     :: last ->
        lock();
        if :: queued > 0 -> notify() :: else fi;
        locked = false
     :: else
     fi;
#endif
     if
     :: !quick
     :: atomic { quick && queued > 0 -> queued--; taken++ } /* Finish hands it the next. */
     :: quick -> goto idle
     fi
  :: lock(); /* A search may give up at any time. */
     atomic { searching--; last = searching == 0 };
     if
#ifndef NO_RECHECK
     :: last && queued > 0 -> searching++
#endif
     :: else -> asleep[_pid - 1] = true
     fi;
     locked = false;
end: !asleep[_pid - 1];
     goto search
  fi
}

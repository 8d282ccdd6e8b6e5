/* forkjoin/scheduler.h: no wake-up is lost.

   A job forks once for each worker and then stays in a long leaf, as does each worker that steals.
   A lost wake-up therefore leaves the job waiting for ever, which spin reports as an invalid end
   state. Meanwhile a second job comes and goes, holding the seat that the last worker needs.

   A push waits in the owner's store buffer. Every other store is sequentially consistent. */

#define WORKERS 2
#define PARALLELISM (WORKERS + 1)
#define FREE_SEAT (seats < PARALLELISM)

byte buffered, visible, stolen; /* Forks. */
bool asked, starved;
byte seats, searching;
bool asleep[WORKERS];

inline wake_free_worker() {
  do
  :: searching > 0 -> break
  :: else ->
     if :: !asleep[0] && !asleep[1] -> break :: else fi;
     if
     :: !FREE_SEAT ->
#ifndef NO_STARVED
        starved = true;
#endif
#ifdef NO_SEAT_RECHECK
        break
#else
        if :: !FREE_SEAT -> break :: else fi
#endif
     :: else
     fi;
     atomic {
       if
       :: asleep[0] -> seats++; searching++; asleep[0] = false
       :: asleep[1] -> seats++; searching++; asleep[1] = false
       :: else
       fi
     };
     break
  od
}

proctype StoreBuffer() {
end:
  do
  :: atomic { buffered > 0 -> buffered--; visible++ }
  od
}

proctype Job() {
  byte forks;
  seats++;
  asked = true;
  for (forks : 1 .. WORKERS) {
    buffered++;
    if
    :: asked -> buffered == 0; asked = false; wake_free_worker()
    :: else
    fi
  }
  stolen == WORKERS
}

proctype OtherJob() {
  bool others;
  seats++;
  atomic { others = seats > 1; seats-- };
  if
  :: others && starved ->
     if
     :: FREE_SEAT ->
        atomic { others = starved; starved = false };
        if :: others -> wake_free_worker() :: else fi
     :: else
     fi
  :: else
  fi
}

proctype Worker(byte self) {
  bool flag;
end:
  !asleep[self];
  if
  :: atomic { visible > stolen -> stolen++ };
     atomic { searching--; flag = searching == 0 };
#ifndef NO_CHAIN
     if :: flag -> wake_free_worker() :: else fi
#endif
  :: /* A search may give up at any time. */
     atomic { asleep[self] = true; searching-- };
     atomic { flag = seats > 1; seats-- };
     if
     :: flag ->
        if
        :: FREE_SEAT ->
#ifndef NO_ASKING
           asked = true;
#endif
#ifndef NO_MEMBARRIER
           buffered == 0;
#endif
#ifdef NO_RECHECK
           flag = false
#else
           flag = visible > stolen
#endif
        :: else
        fi
     :: else
     fi;
     if :: flag -> wake_free_worker() :: else fi;
     goto end
  fi
}

init {
  byte worker;
  atomic {
    /* Each worker is asleep, or still searching after an earlier job. */
    for (worker : 0 .. WORKERS - 1) {
      if :: asleep[worker] = true :: seats++; searching++ fi;
      run Worker(worker)
    }
    run StoreBuffer();
    run Job();
    if :: run OtherJob() :: skip fi
  }
}

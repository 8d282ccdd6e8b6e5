// The loads of loads.h on java.util.concurrent. See harness/peer.h.

import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

public class Peer {
  static final int WARM_UP_RUNS = 4;
  static final int TIMED_RUNS = 7;
  static final int TASKS = 2_000_000;
  static final double[] VALUES = new double[10_000_000];

  // Holds its result unboxed, which RecursiveTask<Long> would not.
  abstract static class Node extends RecursiveAction {
    long result;
  }

  static final class Fib extends Node {
    final int n;

    Fib(int n) {
      this.n = n;
    }

    static long of(int n) {
      if (n < 2) return n;
      Fib second = new Fib(n - 2);
      second.fork();
      long first = of(n - 1);
      second.join();
      return first + second.result;
    }

    @Override
    protected void compute() {
      result = of(n);
    }
  }

  static final class Count extends Node {
    final int begin;
    final int size;

    Count(int begin, int size) {
      this.begin = begin;
      this.size = size;
    }

    static long of(int begin, int size) {
      if (size <= 10) {
        long count = 0;
        for (int i = begin; i < begin + size; i++) count += VALUES[i] < 0.5 ? 1 : 0;
        return count;
      }
      Count second = new Count(begin + size / 2, size - size / 2);
      second.fork();
      long first = of(begin, size / 2);
      second.join();
      return first + second.result;
    }

    @Override
    protected void compute() {
      result = of(begin, size);
    }
  }

  static final class Uneven extends Node {
    final long seed;
    final long leaves;

    Uneven(long seed, long leaves) {
      this.seed = seed;
      this.leaves = leaves;
    }

    static long of(long seed, long leaves) {
      if (leaves == 1) return seed & 0xff;
      long hash = splitMix(seed);
      long point = ((hash >>> 32) * (leaves - 1)) >>> 32;
      long cut = 1 + ((hash & 1) != 0 ? point >>> 3 : point);
      Uneven second = new Uneven(hash + 1, leaves - cut);
      second.fork();
      long first = of(hash, cut);
      second.join();
      return first + second.result;
    }

    @Override
    protected void compute() {
      result = of(seed, leaves);
    }
  }

  static long splitMix(long x) {
    x += 0x9e3779b97f4a7c15L;
    x = (x ^ (x >>> 30)) * 0xbf58476d1ce4e5b9L;
    x = (x ^ (x >>> 27)) * 0x94d049bb133111ebL;
    return x ^ (x >>> 31);
  }

  static long invoke(ForkJoinPool pool, Node root) {
    pool.invoke(root);
    return root.result;
  }

  // The queue has room for every task, so the producer never waits.
  static long executeEmptyTasks() throws InterruptedException {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(2, 2, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(TASKS));
    pool.prestartAllCoreThreads();
    Runnable task = () -> {};
    for (int i = 0; i < TASKS; i++) pool.execute(task);
    pool.shutdown();
    pool.awaitTermination(1, TimeUnit.HOURS);
    return pool.getCompletedTaskCount();
  }

  public static void main(String[] arguments) throws InterruptedException {
    String load = arguments[0];
    Arrays.setAll(VALUES, i -> (splitMix(i) >>> 11) * 0x1p-53);
    // Arrays.parallelSort sorts serially if the common pool has one thread, its default on 2 CPUs.
    System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "2");
    ForkJoinPool pool = new ForkJoinPool(2);
    double[] copy = new double[load.equals("sort") ? VALUES.length : 0];
    double[] seconds = new double[TIMED_RUNS];
    long answer = 0;
    for (int run = -WARM_UP_RUNS; run < TIMED_RUNS; run++) {
      System.arraycopy(VALUES, 0, copy, 0, copy.length);
      long start = System.nanoTime();
      switch (load) {
        case "fib" -> answer = invoke(pool, new Fib(35));
        case "count" -> answer = invoke(pool, new Count(0, VALUES.length));
        case "uneven" -> answer = invoke(pool, new Uneven(1, 5_000_000));
        case "executor" -> answer = executeEmptyTasks();
        case "sort" -> Arrays.parallelSort(copy);
        default -> throw new IllegalArgumentException("unknown load " + load);
      }
      if (run >= 0) seconds[run] = (System.nanoTime() - start) / 1e9;
    }
    for (double value : copy) answer = answer * 31 + Double.doubleToLongBits(value);
    Arrays.sort(seconds);
    System.out.println(seconds[TIMED_RUNS / 2] + " " + Long.toUnsignedString(answer));
  }
}

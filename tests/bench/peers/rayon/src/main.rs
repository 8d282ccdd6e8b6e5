//! The loads of loads.h on Rayon. See harness/peer.h.

use rayon::prelude::*;
use std::time::Instant;

fn split_mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e3779b97f4a7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58476d1ce4e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d049bb133111eb);
    x ^ (x >> 31)
}

fn fib(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (a, b) = rayon::join(move || fib(n - 1), move || fib(n - 2));
    a + b
}

fn count(values: &[f64]) -> u64 {
    if values.len() <= 10 {
        return values.iter().filter(|&&value| value < 0.5).count() as u64;
    }
    let (left, right) = values.split_at(values.len() / 2);
    let (a, b) = rayon::join(move || count(left), move || count(right));
    a + b
}

fn uneven(seed: u64, leaves: u64) -> u64 {
    if leaves == 1 {
        return seed & 0xff;
    }
    let hash = split_mix(seed);
    let point = ((hash >> 32) * (leaves - 1)) >> 32;
    let cut = 1 + if hash & 1 != 0 { point / 8 } else { point };
    let (a, b) = rayon::join(
        move || uneven(hash, cut),
        move || uneven(hash.wrapping_add(1), leaves - cut),
    );
    a + b
}

fn measure(load: &str) {
    let values: Vec<f64> = (0..10_000_000)
        .map(|i| (split_mix(i) >> 11) as f64 / (1u64 << 53) as f64)
        .collect();
    let mut copy = Vec::new();
    let mut answer = 0;
    let mut seconds = Vec::new();
    for _ in 0..9 {
        if load == "sort" {
            copy.clone_from(&values);
        }
        let start = Instant::now();
        match load {
            "fib" => answer = fib(35),
            "count" => answer = count(&values),
            "uneven" => answer = uneven(1, 5_000_000),
            "sort" => copy.par_sort_unstable_by(|a, b| a.partial_cmp(b).unwrap()),
            _ => panic!("unknown load {load}"),
        }
        seconds.push(start.elapsed().as_secs_f64());
    }
    for value in copy {
        answer = answer.wrapping_mul(31).wrapping_add(value.to_bits());
    }
    seconds.sort_by(f64::total_cmp);
    println!("{} {}", seconds[seconds.len() / 2], answer);
}

fn main() {
    let load = std::env::args().nth(1).expect("the name of a load");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build();
    pool.expect("two threads").install(|| measure(&load));
}

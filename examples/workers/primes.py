"""Counts the primes from LOW up to, but not including, HIGH: cleave run primes -i "0 1000000"."""

from math import isqrt

from cleave_worker import Answer, BadInput, Split, Task, serve


def count(task: Task) -> Answer:
    try:
        low, high = map(int, task.text.split())
    except ValueError:
        raise BadInput('give two whole numbers, such as "0 1000000"') from None
    if high - low > int(task.params["threshold"]):
        middle = (low + high) // 2
        return Split([f"{low} {middle}", f"{middle} {high}"])
    return f"{sum(map(is_prime, range(low, high)))}\n"


def is_prime(n: int) -> bool:
    return n > 1 and all(n % divisor for divisor in range(2, isqrt(n) + 1))


serve(count, merge=lambda _, counts: f"{sum(map(int, counts))}\n")

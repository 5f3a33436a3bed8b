"""Exact medians by counting, several times faster than partitioning.

A pass counts the values below two probes, and interpolation places the next two around the middle
rank. Once few values lie between the probes, they are gathered and the search goes on among them.
"""

import math

import numpy as np

from cssam.numerics.lanes import (
    WIDTH,
    add_true,
    either,
    inner_kernel,
    kernel,
    lane_max,
    lane_sum,
    larger,
    load,
    load_or,
    lowest_bit,
    magnitude,
    to_integers,
    true_bits,
    zeros_like,
)

_FEW_ENOUGH_TO_SORT = 12


@inner_kernel
def _count_below(values: np.ndarray, first: float, second: float) -> tuple[int, int]:
    below_first = below_second = to_integers(zeros_like(values))
    whole = len(values) - len(values) % WIDTH
    for start in range(0, whole, WIDTH):
        lanes = load(values, start)
        below_first = add_true(below_first, lanes < first)
        below_second = add_true(below_second, lanes < second)
    lanes = load_or(values, whole, np.inf)
    below_first = add_true(below_first, lanes < first)
    below_second = add_true(below_second, lanes < second)
    return int(lane_sum(below_first)), int(lane_sum(below_second))


@inner_kernel
def _gather(values: np.ndarray, low: float, high: float, most: int, found: np.ndarray) -> int:
    """Copy values in [low, high) to `found`, which may be `values`, and stop at about `most`."""
    count = 0
    for start in range(0, len(values), WIDTH):
        lanes = load_or(values, start, np.inf)
        bits = true_bits((lanes >= low) & (lanes < high))
        if bits:
            while bits:
                found[count] = values[start + lowest_bit(bits)]
                count += 1
                bits &= bits - 1
            if count >= most:
                break
    return count


@inner_kernel
def _largest_below(values: np.ndarray, limit: float) -> float:
    largest = zeros_like(values) - np.inf
    for start in range(0, len(values), WIDTH):
        lanes = load_or(values, start, np.inf)
        largest = larger(largest, either(lanes, largest, lanes < limit))
    return lane_max(largest)


@inner_kernel
def _first_probes(values: np.ndarray) -> tuple[float, float]:
    """Two points near the middle, from the mean and spread of an even sample."""
    tiles = len(values) // WIDTH
    if tiles == 0:
        return float(values[0]), float(values[0])
    sample = range(0, tiles * WIDTH, max(tiles // 24, 1) * WIDTH)
    total = spread = zeros_like(values)
    for start in sample:
        total = total + load(values, start)
    mean = lane_sum(total) / (len(sample) * WIDTH)
    for start in sample:
        spread = spread + magnitude(load(values, start) - mean)
    step = lane_sum(spread) / (len(sample) * WIDTH) / 4
    return mean - step, mean + step / 2


@kernel
def median(values: np.ndarray, scratch: np.ndarray) -> float:
    """The median of finite values. `scratch` holds as many, and `WIDTH` more."""
    real = values.dtype.type
    rank = len(values) // 2
    pool = values
    low, high = real(-np.inf), real(np.inf)
    below_low, below_high, skipped = 0, len(values), 0
    probes = _first_probes(values)
    stalls = 0
    while below_high - below_low > _FEW_ENOUGH_TO_SORT and np.nextafter(low, high) < high:
        before = below_high - below_low
        first, second = real(probes[0]), real(probes[1])
        below_first, below_second = _count_below(pool, first, second)
        for probe, below in ((first, below_first + skipped), (second, below_second + skipped)):
            if low < probe < high:
                if below <= rank:
                    low, below_low = probe, below
                else:
                    high, below_high = probe, below
        left = below_high - below_low
        if left <= len(pool) // 200:
            pool = scratch[: _gather(pool, low, high, left, scratch)]
        stalls = stalls + 1 if 2 * left > before else 0
        if stalls < 2 and below_second > below_first:
            wanted = rank - skipped - below_first
            reach = max(abs(wanted), abs(below_second - below_first - wanted))
            margin = 1 + 0.9 * math.sqrt(reach) + reach * reach / len(values) / 6
            step = (second - first) / (below_second - below_first)
            probes = first + (wanted - margin) * step, first + (wanted + margin) * step
        else:
            # Ties or outliers defeat interpolation. A step of quickselect gets past both.
            spare = scratch[len(scratch) - WIDTH :]
            start = (stalls * 7919 + left) % len(pool)
            found = _gather(pool[start:], low, high, np.intp(1), spare)
            if not (found or _gather(pool, low, high, np.intp(1), spare)):
                return np.nan
            probes = float(spare[0]), float(np.nextafter(spare[0], real(np.inf)))
        if len(pool) == left:
            skipped = below_low

    position = rank - below_low
    if below_high - below_low > _FEW_ENOUGH_TO_SORT:
        upper = lower = low
    else:
        count = _gather(pool, low, high, below_high - below_low, scratch)
        for end in range(1, count):
            for at in range(end, 0, -1):
                pair = scratch[at - 1], scratch[at]
                scratch[at - 1], scratch[at] = min(pair), max(pair)
        upper, lower = scratch[position], scratch[max(position - 1, 0)]
    if len(values) % 2:
        return upper
    if position == 0:
        return (_largest_below(values, low) + upper) / 2
    return (np.float64(lower) + upper) / 2

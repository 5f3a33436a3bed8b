"""The compiled loop that splits delimited text into cells, and parses the plain numbers."""

import numpy as np

from cssam.numerics.compiled import compiled

LF, CR, SPACE, QUOTE, PLUS, MINUS, ZERO, NINE, SMALL_E, BIG_E = b'\n\r "+-09eE'
POWERS = 10.0 ** np.arange(23)
"""The powers of ten that a float holds exactly."""
# Unsigned, so that indexing does not have to allow for negative positions.
U = np.uint64
ONE, TEN = U(1), U(10)


# With no counting of references, which would take most of the time.
@compiled(_nrt=False)
def scan(
    text: np.ndarray,
    start: int,
    separator: int,
    mark: int,
    slots: np.ndarray,
    values: np.ndarray,
    lines: np.ndarray,
    cells: np.ndarray,
    pool: np.ndarray,
) -> tuple[int | np.int64, int, int]:
    """Parse lines until `text`, which ends with a line end, or `values` is used up.

    A plain number in column c goes to `values[row, slots[c]]`. Any other filled cell, and each
    cell of a column whose slot is -1, is copied to `pool`, and `cells` gets its row, column and
    end there. `lines` gets each row's start, end and number of cells.

    Returns the position reached, or -1 at a quote that the line does not close; the number of
    rows; and the number of cells.
    """
    at, row, kept, pooled, width = U(start), 0, 0, 0, len(slots)
    while at < len(text) and row < len(values):
        if text[at] == LF or text[at] == CR:
            at += ONE
            continue
        lines[row, 0], column, more = at, 0, True
        while more:
            slot = slots[column] if column < width else -1
            is_read = False
            if slot >= 0:
                values[row, U(slot)], end, is_plain = _number(text, at, mark)
                is_read = is_plain and _ends_cell(text[end], separator)
                if is_read:
                    at = end
                else:
                    values[row, U(slot)] = np.nan
            if not is_read:
                at, filled = _copy_cell(text, at, separator, pool, pooled)
                if filled < 0:
                    return -1, row, kept
                if column < width and (slot < 0 or filled > pooled):
                    cells[kept, 0], cells[kept, 1], cells[kept, 2] = row, column, filled
                    kept, pooled = kept + 1, filled
            more = text[at] == separator
            at, column = at + ONE, column + 1
        lines[row, 1], lines[row, 2] = at - ONE, column
        for absent in range(column, width):
            if slots[absent] >= 0:
                values[row, slots[absent]] = np.nan
            else:
                cells[kept, 0], cells[kept, 1], cells[kept, 2] = row, absent, pooled
                kept += 1
        row += 1
    return np.int64(at), row, kept


@compiled(_nrt=False, forceinline=True)
def _ends_cell(byte: int, separator: int) -> bool:
    return (byte == separator) | (byte == LF) | (byte == CR)


@compiled(_nrt=False, forceinline=True)
def _digits(text: np.ndarray, at: U, number: U) -> tuple[U, U]:
    while ZERO <= text[at] <= NINE:
        number, at = number * TEN + U(text[at] - ZERO), at + ONE
    return number, at


@compiled(_nrt=False, forceinline=True)
def _number(text: np.ndarray, at: U, mark: int) -> tuple[float, U, bool]:
    """The value, its end, and whether there was one. Up to 15 digits, it is the nearest float."""
    is_negative = text[at] == MINUS
    first = at + U(is_negative)
    digits, at = _digits(text, first, U(0))
    count, power = np.int64(at - first), np.int64(0)
    if text[at] == mark:
        first = at + ONE
        digits, at = _digits(text, first, digits)
        power = -np.int64(at - first)
        count -= power
    if text[at] == SMALL_E or text[at] == BIG_E:
        sign = text[at + ONE]
        first = at + ONE + U((sign == MINUS) | (sign == PLUS))
        exponent, at = _digits(text, first, U(0))
        if not U(0) < at - first < U(4):
            return np.nan, at, False
        power += -np.int64(exponent) if sign == MINUS else np.int64(exponent)
    if not (0 < count < 20 and abs(power) < len(POWERS)):
        return np.nan, at, False
    value = digits / POWERS[U(-power)] if power <= 0 else digits * POWERS[U(power)]
    return -value if is_negative else value, at, True


@compiled(_nrt=False, forceinline=True)
def _copy_cell(
    text: np.ndarray, at: U, separator: int, pool: np.ndarray, pooled: int
) -> tuple[U, int]:
    """Returns the cell's end in `text` and in `pool`, or -1 for a stray quote."""
    while text[at] == SPACE:
        at += ONE
    is_quoted = text[at] == QUOTE
    at += U(is_quoted)
    while text[at] != LF and text[at] != CR and (is_quoted or text[at] != separator):
        if is_quoted and text[at] == QUOTE:
            at += ONE
            if text[at] != QUOTE:
                return at, pooled if _ends_cell(text[at], separator) else -1
        pool[U(pooled)] = text[at]
        at, pooled = at + ONE, pooled + 1
    return at, -1 if is_quoted else pooled

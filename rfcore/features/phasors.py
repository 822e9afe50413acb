"""The complex exponential, several times quicker than NumPy's and as accurate."""

import numpy as np

from rfcore.batches import CACHE_ENTRIES, row_batches

# The circle is cut into ticks. A tick's head has 24 bits, so that k times it is exact up to the
# largest angle. Its tail has the other bits, and the sin(pi) by which np.pi falls short of pi.
TICKS, LARGEST_ANGLE = 2**14, 1e5
TICK = 2 * np.pi / TICKS
TICK_HEAD = float(np.float32(TICK))
TICK_TAIL = TICK - TICK_HEAD + 2 * np.sin(np.pi) / TICKS
DIAL = np.exp(1j * TICK_HEAD * np.arange(TICKS)) * np.exp(1j * TICK_TAIL * np.arange(TICKS))


def phasors(angles: np.ndarray) -> np.ndarray:
    """Return exp(i angles) from a table and two terms of a series, in place of a sine and a cosine.

    An angle is k ticks plus a rest r, so small that exp(i r) = 1 - r^2 / 2 + i (r - r^3 / 6).
    """
    flat = angles.ravel()
    result = np.empty(flat.size, complex)
    for batch in row_batches(flat.size, 1, CACHE_ENTRIES):
        part, out = flat[batch], result[batch]
        any_far = max(part.max(), -part.min()) > LARGEST_ANGLE
        near = part.clip(-LARGEST_ANGLE, LARGEST_ANGLE) if any_far else part
        k = np.rint(near * (1 / TICK))
        r = near - k * TICK_HEAD
        r -= k * TICK_TAIL
        square = r * r
        np.subtract(1, square * (1 / 2), out=out.real)
        np.multiply(r, 1 - square * (1 / 6), out=out.imag)
        out *= DIAL.take(k.astype(np.intp) & (TICKS - 1), mode="clip")  # which skips a check
        if any_far:
            out[near != part] = np.exp(1j * part[near != part])
    return result.reshape(angles.shape)

"""Smooth random fields, on a coarse square grid that covers the page."""

import random

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Field = NDArray[np.float64]


def frequencies(cells: int) -> Field:
    """The waves per cell of each term in the `rfft2` of a grid that is `cells` wide."""
    return np.hypot(fft.fftfreq(cells)[:, None], fft.rfftfreq(cells))


def passband(cells: int, wavelength: float, breadth: float) -> Field:
    """A filter that keeps waves of about `wavelength` cells, give or take the share `breadth`."""
    return np.exp(-0.5 * ((frequencies(cells) * wavelength - 1) / breadth) ** 2)


def filtered(field: Field, band: Field) -> Field:
    """The waves of `field` that the filter `band` keeps."""
    return fft.irfft2(fft.rfft2(field) * band, field.shape)


def noise(rng: random.Random, cells: int, wavelength: float, breadth: float = 0.35) -> Field:
    """Random waves of about `wavelength` cells, with mean 0 and standard deviation 1."""
    # Bytes from `rng` are the same with every numpy.
    white = np.frombuffer(rng.randbytes(cells * cells), np.uint8).reshape(cells, cells).astype(np.float64) - 127.5
    field = filtered(white, passband(cells, wavelength, breadth))
    return (field - field.mean()) / field.std()


def inland(rng: random.Random, cells: int, bays: float) -> Field:
    """About how many cells each point lies inside a coast that nearly fills the page. It is negative at the page's rim.

    The coast is a rounded square, into which bays cut by up to the share `bays` of its radius.
    """
    across = np.abs(np.linspace(-1, 1, cells))
    power = rng.uniform(3, 4.5)
    radius = (across[:, None] ** power + across**power) ** (1 / power)
    cut = bays * (1 + np.tanh(noise(rng, cells, cells / 3))) / 2
    return (0.99 - radius - cut * radius) * cells / 2

"""How common each of several explanations is among the genes."""

import numpy as np


def relative_likelihoods(logs: np.ndarray) -> np.ndarray:
    """From explanations x genes in logs. The floor keeps out denormal numbers, which are slow."""
    relative = logs - logs.max(axis=0)
    return np.exp(relative.clip(-40, out=relative), out=relative)


def learn_weights(
    likelihoods: np.ndarray, made_up: np.ndarray, rounds: int, discounts: np.ndarray | float = 1.0
) -> np.ndarray:
    """EM for the explanations' prior probabilities, from and with `made_up` genes for each.

    Of explanations that fit alike, the one whose likelihood is discounted least takes the genes.
    """
    counts = made_up
    for _ in range(rounds):
        weights = (counts * discounts).astype(np.float32)
        counts = weights * (likelihoods @ (1 / (weights @ likelihoods))) + made_up
    return (counts / counts.sum()).astype(np.float32)

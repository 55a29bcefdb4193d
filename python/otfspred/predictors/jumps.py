"""Tells a step in gain, and a break such as a handover, from a prediction's usual error."""

#: Mean whitened error power of a frame that ends the history.
BREAK_MISFIT = 12.0
#: Share of a frame's whitened power that a break, or a step in gain, leaves unexplained.
BREAK_SHARE = 0.1
#: The log-likelihood by which a step in gain must explain a frame better.
STEP_EVIDENCE = 30.0


def gain_step(observed: float, predicted: float, cross: complex, count: int) -> complex | None:
    """The gain by which a frame y has stepped: 1 if it has not, and None after a break.

    It takes |y|^2, |p|^2 and p^H y for the prediction p, all whitened by the expected error, and
    that error's degrees of freedom.
    """
    misfit = observed + predicted - 2 * cross.real
    gain = cross / predicted if predicted > 0 else 1
    left = observed - abs(gain) ** 2 * predicted  # what that gain does not explain
    stepped = misfit - left > STEP_EVIDENCE and abs(gain - 1) ** 2 > BREAK_SHARE
    if stepped and left < 3 * abs(gain) ** 2 * count:
        return gain
    return None if misfit > max(BREAK_MISFIT * count, BREAK_SHARE * observed) else 1

"""How a method declines to give an answer that it cannot vouch for."""


class InferenceError(RuntimeError):
    """A method could not reach a reliable posterior. The message says why, and what to try."""

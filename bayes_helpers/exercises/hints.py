"""Hints for the slips that turn up in several notebooks."""

NOISE_LEFT_OUT = "The noise is left out. A new observation has its variance σ² as well."
NO_PRIOR_MEAN = "The prior mean is missing from μ."
OVER_ONE = "A probability cannot exceed 1."
RETURNED_SD = "You returned the sd, and the variance was asked for."
SD_FOR_VARIANCE = "You used a variance as if it were an sd. Check each square and square root."
UNDERFLOW = "np.exp underflowed to 0. Subtract the largest log first."
UPSIDE_DOWN = "That ratio is upside down."

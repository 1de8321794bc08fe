"""What Metropolis and HMC share: the accept-or-stay rule, tuning, stopping and diagnostics."""

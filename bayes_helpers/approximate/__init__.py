"""Approximate posteriors for any `Model`."""

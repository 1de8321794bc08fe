"""Posteriors in closed form: conjugate pairs and linear regression."""

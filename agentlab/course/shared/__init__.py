"""Scenarios and helpers that several labs use."""

"""Sparse and supervised coders."""

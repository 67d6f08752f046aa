"""Comparing the columns over repeated splits, with tests of significance."""

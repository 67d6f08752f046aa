"""The shift-invariant model: code every patch, pool the codes, and classify. Not in the paper."""

"""Public helpers that draw what a model has learned."""

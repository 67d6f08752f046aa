"""The objective, its gradients, and the solvers that lower it."""

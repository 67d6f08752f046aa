"""The benchmark's Gaussian SVM. Users' configs name it by this path."""

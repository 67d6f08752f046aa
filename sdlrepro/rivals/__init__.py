"""The dictionary classifiers that papers compare with: SRC, LC-KSVD and FDDL."""

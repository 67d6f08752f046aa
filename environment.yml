# From the checkout: micromamba create -f environment.yml (or conda env create -f environment.yml)
name: sdlrepro
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # Snakemake is not on conda-forge, so the pinned requirements all come by pip.
  - pip:
      - --requirement requirements.lock
      - --editable .

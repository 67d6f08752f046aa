# The columns for numbers. They apply by themselves to sources with `task: regression`.

preprocess: null
methods: [Shift-invariant]
classifiers:
  Shift-invariant: {estimator: sdlrepro.ShiftInvariantRegressor, preprocess: null, keep_shape: true}
  PLS:
    estimator: sklearn.cross_decomposition.PLSRegression
    search: {n_components: [1, 2, 3, 4, 6, 8, 10, 12, 15, 20, 25], scale: [false, true]}
baselines:
  methods: [PLS]

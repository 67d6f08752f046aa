# The benchmark's defaults, with the paper's whole search. docs/benchmark/config.md explains each key.
# For your own data, own-data.yaml makes the search smaller.

seed: 2008
output: .
downloads: downloads
mirror: null

# Each built-in data set, such as mnist or usps, is a source under its own name too.
sources:
  digits: {builtin: sklearn-digits, title: Digits}
preprocess: center-normalize

methods: [REC L, SDL-G L, SDL-D L, REC BL]
classifiers:
  k-NN: {estimator: sklearn.neighbors.KNeighborsClassifier}
  k-NN raw:  # on the pixels as they are, like the published figure
    estimator: sklearn.neighbors.KNeighborsClassifier
    preprocess: null
    search: &neighbours {n_neighbors: [1, 3, 5, 7], weights: [uniform, distance]}
  SVM-Gauss: {estimator: sdlrepro.benchmark.svm.GaussianSVM}
  # Ours, and not the paper's. List it under methods to make it a column.
  Shift-invariant:
    estimator: sdlrepro.ShiftInvariantClassifier
    preprocess: null
    keep_shape: true
  # The field's usual rivals, which you list under methods too. null is the value that suits the data.
  SRC:
    estimator: sdlrepro.SRCClassifier
    search: {kappa: [null, 0.01, 0.03, 0.3]}
    mem_mb: 4000
    runtime: 120
  LC-KSVD:
    estimator: sdlrepro.LCKSVDClassifier
    search: {atoms_per_class: [8, 32, 96], n_nonzero_coefs: [2, 5, 10, 30], alpha: [null, 0.04, 0.4]}
    mem_mb: 4000
    runtime: 120
  FDDL:
    estimator: sdlrepro.FDDLClassifier
    search:
      atoms_per_class: [8, 32, 96]
      kappa: [null, 0.03, 0.3]
      lambda2: [null, 0.05]
      rule: [local, global]
    mem_mb: 4000
    runtime: 120

grid:
  n_components: [24, 32, 48, 64, 96]
  kappa: [0.13, 0.14, 0.15, 0.16, 0.17]
  n_best: 3
  repeats: {SDL-D L: 3}

training:
  rec_iter: 100
  sdl-g: {max_iter: 200, batch_size: 128}
  sdl-d: {max_iter: 700, batch_size: 128, mu: [0, 0.99, 0.999, 1]}
  by_dataset:  # on other data, the learning rate adapts
    usps:
      sdl-g: {learning_rate: 0.1}
      sdl-d: {learning_rate: 0.6}
    mnist:
      rec_iter: 250
      sdl-g: {learning_rate: 0.1}
      sdl-d: {max_iter: 2400, learning_rate: 0.45, hard_fraction: 0.5}

tuning:
  n_components: 32
  kappa: 0.15
  folds: 5
  min_validation: 4000
  max_train: null
  max_iter: 700
  rec_iter: 100
  search:
    rec: {lambda2: [0.00000001, 0.0000001, 0.000001, 0.00001, 0.0001, 0.001, 0.003, 0.01, 0.1, 1]}
    # null is the value that suits the data: 300 for digits, and more for signals that lie close.
    sdl-g: {lambda0: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, null]}
    sdl-d: {lambda0: [30, 100, 300, 1000, null]}

cross_validation:
  folds: 5
  max_train: 3000
  max_validation: 1500
  max_iter: {rec: 15, sdl-g: 16, sdl-d: 45}
  finalists: {sdl-d: 5}  # the best point of each k

baselines:
  methods: [k-NN, k-NN raw, SVM-Gauss]
  folds: 5
  max_samples: 7500
  max_train: null
  search:
    k-NN: *neighbours
    SVM-Gauss: {C: [1, 3, 10, 100], gamma: [0.5, 1, 1.5, 2, 3]}

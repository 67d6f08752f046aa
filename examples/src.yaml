# SRC beside SDL-D L, k-NN and the SVM, on the digits that ship with scikit-learn.
output: src

classifiers:
  SRC:
    estimator: src_classifier.SRC
    options: {atoms_per_class: 150}
    search: {kappa: [0.03, 0.1, 0.3]}
methods: [SDL-D L, SRC]

# Remove the rest for MNIST and USPS, with the paper's grid and budgets.
datasets: [digits]
grid: {n_components: [16], kappa: [0.15], n_best: 1}
training:
  rec_iter: 20
  sdl-d: {max_iter: 120, learning_rate: 0.3, mu: [1]}
tuning:
  n_components: 16
  min_validation: 400
  search:
    rec: {lambda2: [0.003, 0.03]}
    sdl-d: {lambda0: [100, 300]}
cross_validation: {folds: 2}

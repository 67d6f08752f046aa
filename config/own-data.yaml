# A small budget for Table 1. It applies by itself to your own data sets.
# Where a value is null, it adapts to the data.

grid: {n_components: [32], kappa: [0.15], n_best: null, repeats: {SDL-D L: 1}}
training:
  rec_iter: 60
  sdl-g: {max_iter: 100}
  sdl-d: {max_iter: null, mu: [0.99, 0.999, 1]}
tuning:
  min_validation: 300
  max_train: 5000
  max_iter: 100
  rec_iter: 20
  search:
    rec: {lambda2: [0.0003, 0.003, 0.03, 0.3]}
    sdl-g: {lambda0: [10, null]}
    sdl-d: {lambda0: [null], lambda2: [null]}
baselines:
  methods: [k-NN, SVM-Gauss]
  max_samples: 2000

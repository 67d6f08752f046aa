# The smallest run that still passes through every rule of the default target.
sources:
  tiny: {path: tiny.npz}
  three: {bundled: [brick, grass, gravel]}
datasets: [tiny]
methods: [SDL-D L]
grid: {n_components: [4, 6], kappa: [0.15], n_best: 1, repeats: {SDL-D L: 1}}
training:
  rec_iter: 5
  sdl-g: {max_iter: 5}
  sdl-d: {max_iter: 20, mu: [0.99, 1]}
tuning:
  n_components: 4
  min_validation: 10
  search:
    rec: {lambda2: [1e-2, 0.1]}
    sdl-g: {lambda0: [10]}
    sdl-d: {lambda0: [100, 300], lambda2: [0.1]}
cross_validation: {folds: 2, finalists: {sdl-d: 0}}
baselines:
  methods: [SVM-Gauss]
  search:
    SVM-Gauss: {C: [1, 10], gamma: [1]}
textures:
  pair: grass-gravel
  patch_size: 6
  sizes: [200]
  repeats: 1
  n_validation: 100
  n_test: 200
  n_components: 6
  training:
    rec_iter: 5
    sdl-g: {max_iter: 5}
    sdl-d: {max_iter: 10, mu: [1]}
  search:
    rec: {lambda2: [0.1]}
    sdl-g: {lambda0: [100]}
    sdl-d: {lambda0: [300], learning_rate: [0.1]}
figure3: {n_components: 4, max_iter: 20, mu: [1], svm_costs: [1]}

extensions:
  variants:
    - {experiment: shifts, variant: one pixel, dataset: tiny, method: SVM-Gauss, shifts: 1}
    - {experiment: multiclass, variant: one-vs-one, dataset: tiny, method: SDL-D L, shifts: 1, sets: 2, options: {n_components: 4}}
    - {experiment: multiclass, variant: softmax, dataset: tiny, method: SDL-D L, n_labelled: 30, options: {multiclass: softmax, semi_supervised: true}, search: {n_components: [4, 12]}}
    - {experiment: new data, variant: borrowed, dataset: digits, settings_of: tiny, method: SDL-D L}
  kernels:
    dataset: tiny
    n_components: 6
    C: [1, 10]
    conditions: [{variant: noisy, m: 40, noise: 0.5, held_out: true}]
  texture_pairs: [grass-gravel]
  texture_variants:
    - {experiment: solver, variant: batch, method: SDL-D BL, options: {solver: batch, max_iter: 4}}
  survey:
    source: three
    n_pairs: 2
    errors: [0, 100]
    smaller_sizes: [50]
    search:
      rec: {lambda2: [0.1]}
      sdl-g: {lambda0: [100]}
      sdl-d: {lambda0: [300], learning_rate: [0.1]}
  basis: {images: [camera], patch_size: 4, n_patches: 200, n_components: 20, tol: 0.1}

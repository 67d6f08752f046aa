# The same rules on data that ships inside scikit-learn and scikit-image: nothing is downloaded.
output: demo

datasets: [digits]
methods: [REC L, SDL-G L, SDL-D L, REC BL, Shift-invariant]
grid: {n_components: [8, 16], kappa: [0.1, 0.15], n_best: 2, repeats: {SDL-D L: 1}}
training:
  rec_iter: 20
  sdl-g: {max_iter: 30}
  sdl-d: {max_iter: 120, learning_rate: 0.3, mu: [0.999, 1]}
tuning:
  n_components: 12
  min_validation: 400
  search:
    rec: {lambda2: [0.003, 0.03]}
    sdl-g: {lambda0: [1, 10]}
    sdl-d: {lambda0: [100, 300]}
cross_validation:
  folds: 2
  max_iter: {sdl-d: 50}
  finalists: {sdl-d: 0}
baselines: {methods: [k-NN, SVM-Gauss]}
textures:
  pair: grass-gravel
  patch_size: 8
  sizes: [300, 3000, 10000]
  repeats: 1
  n_validation: 2000
  n_test: 4000
  n_components: 36
  training:
    rec_iter: 60
    sdl-g: {max_iter: 100}
    sdl-d: {max_iter: 600}
  search:
    rec: {lambda2: [0.03, 0.3]}
    sdl-g: {lambda0: [300]}
    sdl-d: {lambda0: [1000], learning_rate: [0.1]}
figure3: {n_components: 16, max_iter: 300, mu: [0, 0.9, 0.99, 1]}

extensions:
  variants:
    - {experiment: multiclass, variant: one-vs-one, dataset: digits, method: SDL-D L}
    - {experiment: multiclass, variant: softmax, dataset: digits, method: SDL-D L, options: {multiclass: softmax, n_components: 48}}
  kernels:
    dataset: digits
    n_components: 24
    conditions: [{variant: few samples, m: 100, noise: 0, held_out: true}]
  texture_pairs: []
  texture_variants:
    - {experiment: solver, variant: smoother steps, method: SDL-D BL, options: {smooth_steps: true}}
  survey: {n_pairs: 0}
  basis: {patch_size: 6, n_patches: 3000, n_components: 49, tol: 0.01}

our_study:
  tables:
    atoms: {caption: Supervised atoms beside reconstructive ones., datasets: [digits], evaluation: {n_per_class: 30}}
    images: null
    few_labels: null
    few_labels_sdl: null
    series: null
    channels: null
    speech: null
    sounds: null
    defects: null
    unseen_defects: null
    regression: null
    anomalies: null
    rivals: null
    faces: null

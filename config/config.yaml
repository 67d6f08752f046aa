# The paper's protocol, on top of benchmark.yaml. docs/replication/config.md explains each key.
# A file given with --configfile is merged into these, so it needs only what differs.

reference: null

sources:
  brodatz: {brodatz: [D5, D92]}
  brodatz-uncentred: {brodatz: [D5, D92], preprocess: normalize, title: "D5/D92, uncentred"}
  brodatz-d4-d84: {brodatz: [D4, D84]}
  brodatz-d12-d17: {brodatz: [D12, D17]}
  brodatz-all: {brodatz: all, title: Brodatz}
  grass-gravel: {bundled: [grass, gravel]}

# Table 1

datasets: [mnist, usps]

# Table 2 and Figure 4

textures:
  pair: brodatz
  patch_size: 12
  sizes: [300, 1500, 3000, 6000, 15000, 30000]
  repeats: 3
  n_validation: 10000
  validation_fraction: 0.2
  n_test: 10000
  n_components: 64
  kappa: 0.15
  max_passes: 40
  training:
    rec_iter: 200
    sdl-g: {max_iter: 2000, batch_size: 128}
    sdl-d: {max_iter: 2000, batch_size: 128, mu: [0, 0.9, 0.99, 0.999, 1]}
  search:
    # REC L hardly notices λ₂, and more than 3 would only harm the SDL methods, which take REC's.
    rec: {lambda2: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]}
    sdl-g: {lambda0: [0.03, 0.3, 3, 30, 300, 3000, 30000], learning_rate: [0.03]}
    sdl-d: {lambda0: [1, 3, 10, 100, 1000, 10000, 100000], learning_rate: [0.01, 0.03, 0.1, 0.3, 1, 3]}

# Figure 3

figure3:
  dictionary_dataset: null
  dictionary_class: null
  probe_dataset: null
  n_components: 32
  kappa: 0.15
  max_iter: 1500
  mu: [0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.99, 0.999, 1]
  svm_costs: [0.1, 1, 10, 100, 1000]

# snakemake extensions

extensions:
  variants:
    # Each method gets what was chosen for it on MNIST.
    - &fashion
      experiment: new data
      variant: as for MNIST
      dataset: fashion-mnist
      settings_of: mnist
      method: REC L
    - {<<: *fashion, method: SDL-G L}
    - {<<: *fashion, method: SDL-D L}
    - {<<: *fashion, method: REC BL}
    - {<<: *fashion, method: k-NN}
    - {<<: *fashion, method: k-NN raw}
    - {<<: *fashion, method: SVM-Gauss}

    - experiment: shifts
      variant: k = 64
      dataset: mnist
      method: SDL-D L
      shifts: 1
      options: {n_components: 64, rec_iter: 100, lambda2: 0.1, max_iter: 2400, hard_fraction: 0.8, mu: [1]}
    - experiment: shifts
      variant: k = 64, 3 sets
      dataset: usps
      method: SDL-D L
      shifts: 1
      sets: 3
      options: {n_components: 64, max_iter: 900, learning_rate: 0.45, lambda0: 300, mu: [1]}
    - {experiment: shifts, variant: same shifts, dataset: usps, method: SVM-Gauss, shifts: 1}

    - &solver
      experiment: solver
      variant: stochastic, 3 sets
      dataset: usps
      settings_of: usps
      method: SDL-D L
    # As in the paper, μ is chosen along the path, on samples that are held out.
    - <<: *solver
      variant: batch, 3 sets
      options: {solver: batch, init: random, rescale: true, mu: [0, 0.99, 0.999, 1, 1], validation_fraction: 0.1}
      search:
        lambda0: [0.06, 0.25, 1]  # at the start; the γ rule may multiply it by up to 1,024
        max_iter: [50, 150, 450, 1350]

    # Would SDL-G gain from as many steps as SDL-D has? Each row is the best point of its grid.
    - &steps {experiment: steps, variant: 200 steps, dataset: mnist, settings_of: mnist, method: SDL-G L, sets: 1}
    - {<<: *steps, variant: "2,400 steps", options: {max_iter: 2400}}
    - {<<: *steps, dataset: usps, settings_of: usps}
    - {<<: *steps, dataset: usps, settings_of: usps, variant: 700 steps, options: {max_iter: 700}}

    - &bilinear {experiment: bilinear, variant: one set, dataset: usps, method: REC BL, tuned_as: REC BL}
    - <<: *bilinear
      method: SDL-G BL
      search: {lambda0: [30, 300, 3000, 30000]}
      options: {max_iter: 700, learning_rate: 0.03}
    - <<: *bilinear
      method: SDL-D BL
      search: {lambda0: [30, 300, 3000, 30000], learning_rate: [0.05, 0.15, 0.45, 1.35]}
      options: {mu: [1]}

    # One-vs-one has 45 × 32 = 1,440 atoms, and each model passes over its samples 60 times.
    - &multiclass {experiment: multiclass, variant: one-vs-one, dataset: usps, method: SDL-D L}
    - <<: *multiclass
      variant: one-vs-all
      options: {multiclass: ovr, max_iter: 3500, learning_rate: 0.3, lambda0: 300}
      search: {n_components: [16, 32, 64, 144]}
    - <<: *multiclass
      variant: softmax
      options: &softmax {multiclass: softmax, learning_rate: 0.2, lambda0: 300}
      search: {n_components: [64, 256, 1440]}
    - <<: *multiclass
      variant: softmax, 128 atoms
      options: {multiclass: softmax, learning_rate: 0.2, n_components: 128}
      search: {lambda0: [10, 30, 100, 300, 1000]}
    - <<: *multiclass
      variant: softmax, 3,500 steps
      options: {<<: *softmax, n_components: 256, max_iter: 3500}
  kernels:
    dataset: usps
    n_components: 64
    kappa: 0.15
    C: [0.01, 0.1, 1, 10, 100, 1000]
    conditions:
      - {variant: many samples, m: 6000, noise: 0, held_out: true}
      - {variant: few samples, m: 300, noise: 0, held_out: true}
      - {variant: noisy samples, m: 3000, noise: 1, held_out: true}
      - {variant: "few, own dictionary", m: 300, noise: 0}
      - {variant: "all, own dictionary", m: null, noise: 0}
  texture_pairs: [brodatz-d4-d84, brodatz-d12-d17, brodatz-uncentred]
  texture_repeats: 1
  texture_variants:
    - &batch
      experiment: solver
      variant: batch
      method: SDL-D L
      options: &batch_options {solver: batch, init: random, rescale: true, mu: [0, 0.9, 0.99, 0.999, 1, 1], max_iter: 120}
      search: {lambda0: [0.06, 0.25, 1], lambda2: [0.03, 0.3, 3, 30]}
    - {<<: *batch, method: SDL-D BL, search: {lambda0: [16, 64, 256, 1024, 4096, 16384]}}
    # Then the length, at penalties that validate well in those rows. The better on validation gets the verdict.
    - &longer
      <<: *batch
      variant: batch, longer
      options: {<<: *batch_options, lambda0: 0.25}
      search: {lambda2: [0.3], max_iter: [120, 360, 1080]}
    - <<: *longer
      method: SDL-D BL
      options: {<<: *batch_options, lambda0: 256}
      search: {max_iter: [120, 360, 1080]}
    - {experiment: solver, variant: smoother steps, method: SDL-D BL, options: {smooth_steps: true}}
  survey:
    source: brodatz-all
    n_pairs: 30
    errors: [10, 30]
    lambda2: 0.03
    smaller_sizes: [300, 1500, 3000, 6000, 15000]
    search:
      rec: {lambda2: [0.003, 0.01, 0.03, 0.1, 0.3]}
      sdl-g: {lambda0: [0.3, 3, 30, 300, 3000], learning_rate: [0.03]}
      sdl-d: {lambda0: [1000], learning_rate: [0.03, 0.1, 0.3]}
  basis:
    images: [astronaut, camera, chelsea, coffee, rocket]
    patch_size: 10
    n_patches: 16000
    n_components: 144
    contrast: 3
    kappa: {l1: 6, log: 4}
    tol: 0.003

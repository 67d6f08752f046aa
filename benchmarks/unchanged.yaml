# For unchanged.py, on top of config/quick.yaml: each kind of row in the paper's study, kept small.
extensions:
  variants:
    - {experiment: new data, variant: borrowed, dataset: usps, settings_of: mnist, method: SDL-G L}
    - {experiment: shifts, variant: shifted, dataset: usps, method: SDL-D L, shifts: 1, sets: 2, options: {max_iter: 60, mu: [1]}}
    - {experiment: shifts, variant: shifted, dataset: usps, method: k-NN, shifts: 1}
    - experiment: solver
      variant: batch
      dataset: usps
      settings_of: usps
      method: SDL-D L
      options: {solver: batch, init: random, rescale: true, mu: [0, 0.99, 1], validation_fraction: 0.1, max_iter: 15}
      search: {lambda0: [0.25, 1]}
    - {experiment: steps, variant: few, dataset: usps, method: SDL-G L, options: {max_iter: 20}}
    - {experiment: steps, variant: more, dataset: usps, method: SDL-G L, options: {max_iter: 60}}
    - {experiment: bilinear, variant: one set, dataset: usps, method: REC BL, tuned_as: REC BL}
    - {experiment: bilinear, variant: one set, dataset: usps, method: SDL-D BL, tuned_as: REC BL, options: {lambda0: 300, max_iter: 40, mu: [1]}}
    - {experiment: multiclass, variant: one-vs-one, dataset: usps, method: SDL-D L, options: {n_components: 4}}
    - {experiment: multiclass, variant: one-vs-all, dataset: usps, method: SDL-D L, options: {multiclass: ovr}}
    - {experiment: multiclass, variant: softmax, dataset: usps, method: SDL-D L, options: {multiclass: softmax, n_components: 180, max_iter: 100}}
  kernels:
    conditions: [{variant: noisy samples, m: 300, noise: 1, held_out: true}]
  texture_pairs: [brodatz-uncentred]
  texture_variants:
    - experiment: solver
      variant: batch
      method: SDL-D BL
      options: {solver: batch, init: random, rescale: true, mu: [0, 0.99, 1], max_iter: 15}
      search: {lambda0: [256]}
    - {experiment: solver, variant: smoother steps, method: SDL-D BL, options: {smooth_steps: true}}
  survey:
    n_pairs: 2
    smaller_sizes: [300]
    search:
      rec: {lambda2: [0.03]}
      sdl-g: {lambda0: [300]}
      sdl-d: {learning_rate: [0.1]}
  basis: {patch_size: 6, n_patches: 3000, n_components: 49, tol: 0.01}

# Our own study: the rows that go beyond the paper's methods. `snakemake our_study` builds them.
# They join the `extensions.variants` of config.yaml, and have the same keys.

extensions:
  variants:
    - &reconstructive
      study: ours
      experiment: shift-invariant
      variant: ours, reconstructive
      dataset: mnist
      method: Shift-invariant
      options: {supervised: false}
    - &supervised {<<: *reconstructive, variant: "ours, supervised", options: {supervised: true}}
    - {<<: *reconstructive, dataset: usps}
    - {<<: *supervised, dataset: usps}
    - study: ours
      experiment: new data
      variant: as for MNIST
      dataset: fashion-mnist
      settings_of: mnist
      method: Shift-invariant

    # The penalties are stated here, so that nothing tuned on all the labels is used.
    - &few
      study: ours
      experiment: few labels
      variant: softmax, labelled only
      dataset: usps
      method: SDL-D L
      n_labelled: 300
      search_folds: 5
      search: {mu: [[0], [0.9], [0.99], [0.999], [1]]}
      options: &few_options
        multiclass: softmax
        n_components: 64
        lambda0: 100
        lambda2: 0.01
        max_iter: 100
        learning_rate: 0.2
    - <<: *few
      variant: softmax, with unlabelled
      options: {<<: *few_options, semi_supervised: true}

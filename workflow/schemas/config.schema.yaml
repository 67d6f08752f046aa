$schema: https://json-schema.org/draft/2020-12/schema
# A title finishes the sentence "must be …" in error messages. Shared pieces are YAML anchors.
$defs:
  count: &count {title: a whole number of at least 1, type: integer, minimum: 1, maximum: 1000000000}
  limit: &limit {title: a whole number of at least 2 or null, type: [integer, "null"], minimum: 2}
  folds: &folds {title: a whole number from 2 to 100, type: integer, minimum: 2, maximum: 100}
  atoms: &atoms {title: a whole number from 1 to 8192, type: integer, minimum: 1, maximum: 8192}
  positive: &positive {title: a number above 0, type: number, exclusiveMinimum: 0}
  fraction: &fraction
    {title: a number between 0 and 1, type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  mu: &mu {title: "a number in [0, 1]", type: number, minimum: 0, maximum: 1}
  flag: &flag {title: true or false, type: boolean}
  path: &path {title: "a path without { or }", type: string, pattern: "^[^{}]+$"}
  name: &name
    title: a name of one line that does not start with = + - @ or a space
    type: string
    pattern: "^[^=+\\-@\\s][^\\x00-\\x1f]*$"
    maxLength: 100
  optional_name: &optional_name {title: a name or null, type: [string, "null"]}
  list: &list
    {title: a list of 1 to 100 distinct values, type: array, minItems: 1, maxItems: 100, uniqueItems: true}
  any_list: &any_list {title: a list of distinct values, type: array, maxItems: 100, uniqueItems: true}
  two: &two {title: a list of two distinct textures, type: array, minItems: 2, maxItems: 2, uniqueItems: true}
  positives: &positives {<<: *list, items: *positive}
  mu_path: &mu_path {title: "a list of at least one number in [0, 1]", type: array, minItems: 1, items: *mu}
  section: &section {type: object, additionalProperties: false}
  preprocess: &preprocess {enum: [center-normalize, normalize, null]}
  image: &image {enum: [astronaut, brick, camera, chelsea, coffee, coins, grass, gravel, moon, rocket]}
  solver_options: &solver_options
    max_iter: *count
    learning_rate: *positive
    batch_size: *count
    hard_fraction: &hard {title: "a number in [0, 1)", type: number, minimum: 0, exclusiveMaximum: 1}
    solver: {enum: [stochastic, batch]}
    init: {enum: [rec, random]}
    rescale: *flag
  families: &families
    rec_iter: *count
    sdl-g: {<<: *section, properties: *solver_options}
    sdl-d: {<<: *section, properties: {<<: *solver_options, mu: *mu_path}}
  solver_search: &solver_search
    lambda0: *positives
    lambda2: *positives
    learning_rate: *positives
    hard_fraction: {<<: *list, items: *hard}
  search: &search
    <<: *section
    properties:
      rec: {<<: *section, properties: {lambda2: *positives}}
      sdl-g: {<<: *section, properties: *solver_search}
      sdl-d: {<<: *section, properties: *solver_search}

type: object
additionalProperties: false
properties:
  seed: {title: a whole number, type: integer}
  output: *path
  downloads: *path
  mirror: {title: "a folder, a URL or null", type: [string, "null"]}
  reference: {title: a folder or null, type: [string, "null"]}
  sources:
    type: object
    propertyNames: *name
    additionalProperties:
      <<: *section
      properties:
        builtin: {enum: [mnist, usps, sklearn-digits]}
        path: *path
        brodatz: {<<: *two, items: {enum: [D4, D5, D12, D17, D84, D92]}}
        bundled: {<<: *two, items: *image}
        images: {<<: *two, items: *path}
        title: *name
        test_fraction: *fraction
        preprocess: *preprocess
  preprocess: *preprocess

  datasets: {<<: *list, items: *name}
  methods: {<<: *list, items: {enum: [REC L, SDL-G L, SDL-D L, REC BL, SDL-G BL, SDL-D BL]}}
  grid:
    <<: *section
    properties:
      n_components: {<<: *list, items: *atoms}
      kappa: *positives
      n_best: *count
  training:
    <<: *section
    properties:
      <<: *families
      by_dataset: {type: object, additionalProperties: {<<: *section, properties: *families}}
  tuning:
    <<: *section
    properties:
      n_components: *atoms
      kappa: *positive
      folds: *folds
      min_validation: *count
      max_train: *limit
      max_iter: *count
      rec_iter: *count
      search: *search
  cross_validation:
    <<: *section
    properties:
      folds: *folds
      max_train: *limit
      max_validation: *limit
      max_iter: {<<: *section, properties: {rec: *limit, sdl-g: *limit, sdl-d: *limit}}
  baselines:
    <<: *section
    properties:
      methods: {<<: *any_list, items: {enum: [k-NN, SVM-Gauss]}}
      folds: *folds
      max_samples: {title: a whole number from 10 to 20000, type: integer, minimum: 10, maximum: 20000}
      max_train: *limit
      search:
        <<: *section
        properties:
          k-NN:
            <<: *section
            properties:
              n_neighbors: {<<: *list, items: *count}
              weights: {<<: *list, items: {enum: [uniform, distance]}}
          SVM-Gauss: {<<: *section, properties: {C: *positives, gamma: *positives}}

  textures:
    <<: *section
    properties:
      pair: *name
      patch_size: &side {title: a whole number from 2 to 256, type: integer, minimum: 2, maximum: 256}
      sizes: {<<: *list, items: &size {title: a whole number of at least 2, type: integer, minimum: 2}}
      repeats: &repeats {title: a whole number from 1 to 100, type: integer, minimum: 1, maximum: 100}
      n_validation: *size
      validation_fraction: *fraction
      n_test: *size
      n_components: *atoms
      kappa: *positive
      max_passes: *count
      training: {<<: *section, properties: *families}
      search: *search

  figure3:
    <<: *section
    properties:
      dictionary_dataset: *optional_name
      dictionary_class: *optional_name
      probe_dataset: *optional_name
      n_components: *atoms
      kappa: *positive
      max_iter: *count
      mu: {<<: *list, items: *mu}
      svm_costs: *positives

  extensions:
    <<: *section
    properties:
      variants:
        <<: *any_list
        items:
          <<: *section
          required: [experiment, variant, dataset, method]
          properties:
            experiment: *name
            variant: *name
            dataset: *name
            method: {enum: [REC L, SDL-G L, SDL-D L, REC BL, SDL-G BL, SDL-D BL, k-NN, SVM-Gauss]}
            tuned_as: {enum: [REC L, REC BL]}
            shifts: *count
            sets: *repeats
            n_labelled: *size
            search_folds: {title: a whole number from 1 to 5, type: integer, minimum: 1, maximum: 5}
            options:
              <<: *section
              properties:
                <<: *solver_options
                n_components: *atoms
                kappa: *positive
                lambda0: *positive
                lambda2: *positive
                mu: *mu_path
                rec_iter: *count
                multiclass: {enum: [ovo, ovr, softmax]}
                semi_supervised: *flag
                validation_fraction: *fraction
            search:
              <<: *section
              properties:
                <<: *solver_search
                n_components: {<<: *list, items: *atoms}
                mu: {<<: *list, items: *mu_path}
      kernels:
        <<: *section
        properties:
          dataset: *name
          n_components: *atoms
          kappa: *positive
          C: *positives
          conditions:
            <<: *any_list
            items:
              <<: *section
              required: [variant, m, noise]
              properties:
                variant: *name
                m: *size
                noise: {title: a number of at least 0, type: number, minimum: 0}
      texture_pairs: {<<: *any_list, items: *name}
      texture_repeats: *repeats
      basis:
        <<: *section
        properties:
          images: {<<: *list, items: *image}
          patch_size: *side
          n_patches: *count
          n_components: *atoms
          contrast: *positive
          kappa: {<<: *section, properties: {l1: *positive, log: *positive}}
          tol: *positive

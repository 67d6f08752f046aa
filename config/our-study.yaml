# Our own study, which `snakemake our_study` runs. docs/replication/our-study.md explains the keys,
# and says how to get what lies in inputs/. The runs with the longest `runtime` start first.

our_study:
  sources:
    mnist: {builtin: mnist, title: MNIST}
    usps: {builtin: usps, title: USPS}
    fashion-mnist: {builtin: fashion-mnist, title: Fashion-MNIST}
    cifar-10: {path: inputs/cifar-10, colour: true, title: CIFAR-10}
    brodatz-128: {brodatz: all, crop: 128, title: "Brodatz, 128×128"}
    brodatz-256: {brodatz: all, crop: 256, title: "Brodatz, 256×256"}
    orl: {path: inputs/orl, resize: [28, 23], test_fraction: 0.5, title: ORL faces}
    equal:
      path: inputs/ucr
      title: Equal lengths
      sets: [
        ArrowHead, Beef, BirdChicken, Coffee, Computers, ECG200, Earthquakes, FiftyWords, GunPoint,
        GunPointAgeSpan, GunPointMaleVersusFemale, GunPointOldVersusYoung, Haptics, Herring,
        InsectEPGRegularTrain, InsectEPGSmallTrain, InsectWingbeatSound, Meat, MoteStrain, OSULeaf,
        Plane, RefrigerationDevices, Rock, ShapeletSim, SonyAIBORobotSurface1, SonyAIBORobotSurface2,
        SwedishLeaf, TwoLeadECG, UMD, Wine, WordSynonyms
      ]
    unequal:
      path: inputs/ucr
      title: Unequal, or gaps
      sets: [
        AllGestureWiimoteX, AllGestureWiimoteY, AllGestureWiimoteZ, DodgerLoopDay, DodgerLoopGame,
        DodgerLoopWeekend, GesturePebbleZ1, GesturePebbleZ2, MelbournePedestrian,
        PickupGestureWiimoteZ, ShakeGestureWiimoteZ
      ]

  tables:
    images:
      caption: >-
        Our shift-invariant model with its defaults, on each data set's own split, with no augmentation.
        The defaults were chosen on parts of the training sets. Earlier versions of the model had been
        scored on the test sets of MNIST, USPS and Fashion-MNIST, but not on that of CIFAR-10.
      comparisons:
        - datasets: [mnist, usps, fashion-mnist]
          methods:
            Shift-invariant: &images
              estimator: sdlrepro.ShiftInvariantClassifier
              keep_shape: true
              mem_mb: 6000
              runtime: 45
        - datasets: [cifar-10]
          methods:
            Shift-invariant: &photographs {<<: *images, mem_mb: 8000, runtime: 90}

    augmented:
      caption: Our shift-invariant model, trained on mirrored or shifted copies of the images too.
      comparisons:
        - datasets: [cifar-10]
          methods:
            Shift-invariant: *photographs
            mirrored: {<<: *photographs, options: {augment: mirror}, mem_mb: 14000, runtime: 180}
        - datasets: [usps]
          methods:
            Shift-invariant: *images
            shifted: {<<: *images, options: {augment: shift}}

    textures:
      caption: >-
        Which of the 110 Brodatz textures does a square come from? Each picture's left half gives the
        training squares, and its right half the test squares. No two squares overlap.
      comparisons:
        - datasets: [brodatz-128, brodatz-256]
          methods: {Shift-invariant: *images}

    atoms:
      caption: >-
        Our shift-invariant model with and without supervision, by its atoms for each size of patch,
        always under 4×4 windows. Each row is the mean of three seeds, which also draw the training
        images. Intervals cover both the test images and the seeds, and with so few seeds they are
        wider than they need be.
      n_components: [8, 16, 32, 64, 128, 256, 512]
      comparisons:
        - datasets: [fashion-mnist]
          evaluation: {repeats: 3, n_per_class: 1000, keep_split: true}
          methods:
            reconstructive: {<<: *images, options: {supervised: false, n_windows: 4}, runtime: 20}
            supervised: {<<: *images, options: {supervised: true, n_windows: 4}, runtime: 25}

    # Nothing is searched, so no row sees more labels than it names.
    few_labels:
      caption: >-
        Few labels, equally many for each class, with and without the other training images as
        unlabelled ones. All else is at its default. Each row is the mean of five draws of the labels.
        Intervals cover both the test images and the draws.
      comparisons:
        - datasets: [mnist]
          evaluation: {repeats: 5, n_per_class: [3, 10], keep_split: true}
          methods: &few
            Shift-invariant: {<<: *images, runtime: 10}
            with unlabelled: {<<: *images, options: {semi_supervised: true}, runtime: 20}
        - datasets: [fashion-mnist]
          evaluation: {repeats: 5, n_per_class: 10, keep_split: true}
          methods: *few
        - datasets: [usps]
          evaluation: {repeats: 5, n_per_class: 30, keep_split: true}
          methods:
            SDL-D L: {estimator: sdlrepro.SDLClassifier, runtime: 10}
            with unlabelled: {estimator: sdlrepro.SDLClassifier, options: {semi_supervised: true}}

    series:
      caption: >-
        Sets of the UCR archive on its own splits, with each classifier's defaults. Their test scores
        guided our defaults. For MiniRocket and MultiRocket-Hydra, which are aeon's, series are stretched
        to one length and straight lines bridge the gaps; on some sets, padding may suit them better.
        Test series that are copies of training series are not scored.
      comparisons:
        - datasets: [equal, unequal]
          methods:
            Shift-invariant: {estimator: sdlrepro.ShiftInvariantClassifier, keep_shape: true, runtime: 5}
            MiniRocket:
              estimator: aeon.classification.convolution_based.MiniRocketClassifier
              needs: [aeon]
              runtime: 5
            MultiRocket-Hydra:
              estimator: aeon.classification.convolution_based.MultiRocketHydraClassifier
              needs: [aeon, torch]
              mem_mb: 6000
              runtime: 10

    # Each rival has at least as many choices as SDL-D L, except SRC, which has one weight to choose.
    # null is the value that suits the data.
    rivals:
      caption: >-
        SDL-D L, as one set of pairwise classifiers, beside its usual rivals. All get centred images of
        unit norm, try every choice of a grid on the same folds, and fit the best to all training images.
        The time to fit includes that search. USPS has its own split, and validates on two of five folds.
        ORL's rows are means over five random splits into halves, at 28×23 pixels, and validate on all five
        folds. Their intervals allow for the overlap between splits. There, SDL-D L gets only 10 steps of
        REC and 20 of SDL for each of its 780 models. All four methods had been scored on both sets before.
      comparisons:
        - datasets: [usps]
          search_folds: 2
          methods:
            SDL-D L: &sdl
              estimator: sdlrepro.SDLClassifier
              preprocess: center-normalize
              options: {validation_fraction: null}
              search: {n_components: [16, 32, 64], kappa: [0.1, 0.15, 0.2], lambda0: [100, 300]}
              runtime: 60
            SRC: &src
              estimator: sdlrepro.SRCClassifier
              preprocess: center-normalize
              search: {kappa: [null, 0.01, 0.03, 0.3]}
            LC-KSVD: &lc-ksvd
              estimator: sdlrepro.LCKSVDClassifier
              preprocess: center-normalize
              search: {atoms_per_class: [8, 32, 96], n_nonzero_coefs: [2, 5, 10, 30], alpha: [null, 0.04, 0.4]}
            FDDL: &fddl
              estimator: sdlrepro.FDDLClassifier
              preprocess: center-normalize
              search: {atoms_per_class: [8, 32, 96], kappa: [null, 0.03, 0.3], lambda2: [null, 0.05], rule: [local, global]}
              runtime: 60
        - datasets: [orl]
          evaluation: {repeats: 5}
          methods:
            SDL-D L:  # each of its 780 models has ten faces to learn from, and gets few steps
              <<: *sdl
              options: {validation_fraction: null, rec_iter: 10, max_iter: 20}
              search: {n_components: [4, 8], kappa: [0.05, 0.15]}
              runtime: 20
            SRC: *src
            LC-KSVD:
              <<: *lc-ksvd
              search: {atoms_per_class: [3, 5], n_nonzero_coefs: [2, 5, 10, 30], alpha: [null, 0.04, 0.4]}
            FDDL:
              <<: *fddl
              search: {atoms_per_class: [3, 5], kappa: [null, 0.03, 0.3], lambda2: [null, 0.05], rule: [local, global]}
              runtime: 20

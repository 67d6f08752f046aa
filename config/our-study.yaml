# Our own study, which `snakemake our_study` runs. Each table is a config for a comparison, with a caption.
# docs/replication/our-study.md says how to get what lies in inputs/. The longest `runtime` starts first.

our_study:
  # Unless a table says otherwise: one run on each source's own split, of the samples as they are.
  evaluation: {repeats: 1}
  preprocess: null
  baselines: {methods: []}

  tables:
    images:
      caption: >-
        Our shift-invariant model with its defaults, on each data set's own split, with no augmentation. The
        defaults were chosen on parts of the training sets. All four test sets had been scored before.
      sources:
        cifar-10: {path: inputs/cifar-10, colour: true, title: CIFAR-10}
      datasets: [mnist, usps, fashion-mnist, cifar-10]
      classifiers:
        Shift-invariant: {mem_mb: 8000, runtime: 90}
      methods: [Shift-invariant]

    atoms:
      caption: >-
        What is supervision worth? Our shift-invariant model with 32 supervised atoms for each size of patch, and
        with 32 to 512 reconstructive ones, always under 4×4 windows. Each seed also draws the training images.
      datasets: [fashion-mnist]
      evaluation: {repeats: 3, n_per_class: 1000, keep_split: true}
      classifiers:
        32 supervised: &ours
          estimator: sdlrepro.ShiftInvariantClassifier
          options: {n_components: 32, supervised: true, n_windows: 4}
          keep_shape: true
          mem_mb: 4000
        32 atoms: {<<: *ours, options: {n_components: 32, supervised: false, n_windows: 4}}
        128 atoms: {<<: *ours, options: {n_components: 128, supervised: false, n_windows: 4}}
        512 atoms: {<<: *ours, options: {n_components: 512, supervised: false, n_windows: 4}}
      methods: [32 supervised, 32 atoms, 128 atoms, 512 atoms]

    # Nothing is searched, so no column sees more labels than it names.
    few_labels:
      caption: >-
        Few labels, with and without the other training images as unlabelled ones. All else is at its default.
        Each seed also draws the labels.
      datasets: [mnist, fashion-mnist]
      evaluation: {repeats: 5, n_per_class: 3, keep_split: true}
      classifiers:
        with unlabelled: {<<: *ours, options: {semi_supervised: true}}
      methods: [Shift-invariant, with unlabelled]

    few_labels_sdl:
      caption: The same for SDL-D L.
      datasets: [usps]
      evaluation: {repeats: 5, n_per_class: 30, keep_split: true}
      classifiers:
        SDL-D: {estimator: sdlrepro.SDLClassifier}
        with unlabelled: {estimator: sdlrepro.SDLClassifier, options: {semi_supervised: true}}
      methods: [SDL-D, with unlabelled]

    series:
      caption: >-
        Development sets of the UCR archive, on its own splits: their test scores guided our defaults. Each classifier
        has its defaults. For MiniRocket and MultiRocket-Hydra, which are aeon's, series are stretched to one length and
        straight lines bridge the gaps; on some sets, padding may suit them better. Test series that are copies of
        training series are not scored.
      sources:
        ucr:
          path: inputs/ucr
          sets: [
            AllGestureWiimoteX, AllGestureWiimoteY, AllGestureWiimoteZ, ArrowHead, Beef, BirdChicken, Coffee,
            Computers, DodgerLoopDay, DodgerLoopGame, DodgerLoopWeekend, ECG200, Earthquakes, FiftyWords,
            GesturePebbleZ1, GesturePebbleZ2, GunPoint, GunPointAgeSpan, GunPointMaleVersusFemale,
            GunPointOldVersusYoung, Haptics, Herring, InsectEPGRegularTrain, InsectEPGSmallTrain,
            InsectWingbeatSound, Meat, MelbournePedestrian, MoteStrain, OSULeaf, PickupGestureWiimoteZ, Plane,
            RefrigerationDevices, Rock, ShakeGestureWiimoteZ, ShapeletSim, SonyAIBORobotSurface1,
            SonyAIBORobotSurface2, SwedishLeaf, TwoLeadECG, UMD, Wine, WordSynonyms
          ]
      classifiers:
        MiniRocket: {estimator: aeon.classification.convolution_based.MiniRocketClassifier}
        MultiRocket-Hydra: {estimator: aeon.classification.convolution_based.MultiRocketHydraClassifier, mem_mb: 6000}
      methods: [Shift-invariant, MiniRocket, MultiRocket-Hydra]

    channels:
      caption: >-
        Development sets with several channels, from the UEA archive and on its own splits: their test scores guided
        our defaults. MiniRocket is aeon's, and gets the series stretched to one length.
      sources:
        uea:
          path: inputs/uea
          sets: [BasicMotions, Epilepsy, Handwriting, JapaneseVowels, Libras, NATOPS, RacketSports]
      classifiers:
        MiniRocket: {estimator: benchmarks.peers.rockets.minirocket, keep_shape: true}
      methods: [Shift-invariant, MiniRocket]

    speech:
      caption: >-
        Spoken digits, a development set, with each of six speakers left out in turn. Our model is told the training
        speakers. The peer is librosa's MFCCs with a Gaussian SVM, and is not tuned.
      sources:
        spoken-digits: {path: inputs/spoken-digits, groups: '^\d_([a-z]+)_', title: Spoken digits}
      evaluation: {folds: 6}
      classifiers:
        MFCC: {estimator: benchmarks.peers.mfcc.MFCC, options: {rate: 8000}}
      methods: [Shift-invariant, MFCC]

    sounds:
      caption: ESC-10, a development set, on its own five folds. The peer is as for the spoken digits.
      sources:
        esc-10: {path: inputs/esc-10, groups: '^(\d)-', title: ESC-10}
      evaluation: {folds: 5}
      classifiers:
        Shift-invariant: {mem_mb: 6000}
        MFCC: {estimator: benchmarks.peers.mfcc.MFCC, options: {rate: 44100}, mem_mb: 6000}
      methods: [Shift-invariant, MFCC]

    defects:
      caption: >-
        Small defects, learned from the images' labels alone. Both are development sets. The peer is a random forest on
        the quantiles of a bank of filters. It is not tuned, and a pretrained network would be a stronger one.
      sources:
        tiles: &tiles {path: inputs/defects/tiles.npz, title: Magnetic tiles}
        kolektor: &kolektor {path: inputs/defects/kolektor.npz, title: Commutators}
      evaluation: {folds: 3, metric: auc}
      classifiers:
        Filters: {estimator: benchmarks.peers.surfaces.filter_forest, keep_shape: true}
      methods: [Shift-invariant, Filters]

    unseen_defects:
      caption: >-
        The same development sets, learned from the good parts alone. The peer is the worst error of a PCA of normal
        patches, and is not tuned.
      sources:
        tiles: {<<: *tiles, task: novelty}
        kolektor: {<<: *kolektor, task: novelty}
      evaluation: {folds: 3}
      classifiers:
        Patch PCA: {estimator: benchmarks.peers.surfaces.PatchPCA, keep_shape: true}
      methods: [Detector, Patch PCA]

    regression:
      caption: >-
        Numbers as targets, on development sets: their test scores guided our defaults. The first split is each set's
        own. PLS is cross-validated, and MultiRocket is aeon's.
      sources:
        tser:
          path: inputs/tser
          task: regression
          sets: [AppliancesEnergy, Covid3Month, FloodModeling1, Tecator, Corn]
      evaluation: {repeats: 5}
      classifiers:
        MultiRocket: {estimator: benchmarks.peers.rockets.multirocket_regressor, keep_shape: true}
      methods: [Shift-invariant, PLS, MultiRocket]

    # Every file in the folder is run. Ours are the numbers 11-18, 24-36, 43-47, 53-64, 73-83, 87-92, 96, 98, 99, 102,
    # 104-106, 108, 119-126, 132-144, 151-155, 161-172, 181-191, 195-200, 209-212, 222-238, 243 and 247-250.
    anomalies:
      caption: >-
        Series of the UCR anomaly archive, each with one anomaly after a normal beginning. Two thirds of them guided our
        defaults. An anomaly is found if the middle of the strangest place is within 100 steps of it. A series and its
        noisy twins are one group. The peer is STUMPY's matrix profile, for one window of 100 steps, and is not tuned.
      locate: true
      sources:
        anomalies: {path: inputs/anomalies, task: novelty, title: UCR anomalies}
      evaluation: {metric: recall}
      classifiers:
        Matrix profile: {estimator: benchmarks.peers.matrix_profile.MatrixProfile, runtime: 120}
      methods: [Detector, Matrix profile]

    # The rivals' grids are those of benchmark.yaml. Each has at least as many choices as SDL-D, except SRC, which has
    # one weight to choose.
    rivals:
      caption: >-
        SDL-D L, as one set of pairwise classifiers, beside its usual rivals. All get centred images of unit norm, try
        every choice of a grid on the same two of five folds, and fit the best to all training images. The time to fit
        includes that search. All four methods had been scored on this test set before.
      datasets: [usps]
      preprocess: center-normalize
      tuning: {min_validation: 2900}
      classifiers:
        SDL-D:
          estimator: sdlrepro.SDLClassifier
          options: {validation_fraction: null}
          search: {n_components: [16, 32, 64], kappa: [0.1, 0.15, 0.2], lambda0: [100, 300]}
          runtime: 60
      methods: [SDL-D, SRC, LC-KSVD, FDDL]

    faces:
      caption: >-
        The same on random halves of the ORL faces at 28×23 pixels, validated on five folds. SDL-D L gets only 10 steps
        of REC and 20 of SDL for each of its 780 models. All four methods had been scored on these faces before.
      sources:
        orl: {path: inputs/orl, resize: [28, 23], test_fraction: 0.5, title: ORL faces}
      evaluation: {repeats: 5}
      preprocess: center-normalize
      classifiers:
        SDL-D:  # each of its models has ten faces to learn from
          estimator: sdlrepro.SDLClassifier
          options: {validation_fraction: null, rec_iter: 10, max_iter: 20}
          search: {n_components: [4, 8], kappa: [0.05, 0.15]}
        LC-KSVD: {search: {atoms_per_class: [3, 5]}}
        FDDL: {search: {atoms_per_class: [3, 5]}}
      methods: [SDL-D, SRC, LC-KSVD, FDDL]

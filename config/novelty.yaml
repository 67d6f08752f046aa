# The column for sources with `task: novelty`. It applies to them by itself.

preprocess: null
methods: [Detector]
classifiers:
  Detector: {estimator: sdlrepro.NoveltyDetector, preprocess: null, keep_shape: true}
baselines:
  methods: []

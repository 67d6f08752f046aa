# In this folder: python make_data.py && sdlrepro run --quiet rules --configfile compare.yaml
output: out
sources:
  digits: {path: data/digits.npz}
  faces: {path: data/faces.npz}
  textures: {path: data/textures.npz}
  tones: {path: data/tones.npz}
  bumps: {path: data/bumps.npz}
  beats: {path: data/beats.npz}
datasets: [digits, faces, textures, tones, bumps, beats]
classifiers:
  Ours: {estimator: my_method.NearestSubspace, search: {rank: [1, 2, 4]}}
methods: [Ours, REC L, Shift-invariant]
baselines: {methods: [k-NN]}
evaluation: {repeats: 5, compare_with: Ours}

# PDNet as published, for a copy of DroneCrowd: crowd-nodes train points DroneCrowd --recipe paper --out runs/paper
# The paper gives no pyramid width, learning rate or run length; those three are ours.
settings:
  density_pyramid: true
  size_branch: false
  stitch: false
  backbone: tf_efficientnetv2_s.in21k_ft_in1k
  deepest_stride: 32
  width: 256
  branch_width: 256
  points_per_cell: 1
  match_distance: 1.0
  match_confidence: 0.05
  location_weight: 0.0002
  density_weight: 0.01
  count_weight: 0
  full_weight_people: 0
  tolerance_px: 0
  merge_radius_px: 0
  revisit_mistakes: false
  crop_px: 256
  batch_size: 32
  optimizer: adamw
  learning_rate: 0.0003
  steps: 60000
  validate_every: 5000

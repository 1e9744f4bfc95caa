# The shipped `paper` model: the paper's backbone and modules, on public data. models/paper.md has the sources.
settings:
  backbone: tf_efficientnetv2_s.in21k_ft_in1k
  deepest_stride: 32
  width: 96
  branch_width: 32
  frozen: network\.(conv_stem|bn1|blocks\.[01]\.|blocks\.5\..*(conv|se))  # the dearest layers to train
  batch_size: 12
  crop_px: 192
  learning_rate: 0.0015
  backbone_rate: 0.3
  steps: 3760
  validate_every: 940
  small: true
  density_pyramid: true
  size_branch: false
  stitch: false
  licence: research and other non-commercial use only, as its training data is
sets:
  - path: aerial/visdrone
    credit: VisDrone (Zhu et al.)
    weight: 29
    min_scale: 0.33
    max_scale: 1.3
    overhead: 0.7
    compose: 0.4
    skip: ^9999960_.*01[4-8]\d\.  # night frames, kept for counting false points
    validate: ^9999999_|^9999960_.*01[23]\d\.
    validate_scale: 0.7
  - path: aerial/manipal
    credit: Manipal-UAV (Akshatha et al.)
    weight: 7
    min_scale: 0.4
    max_scale: 1.3
    overhead: 0.7
    compose: 0.4
    validate: ^40_RD_
    validate_scale: 0.8
  - path: aerial/unicamp
    credit: Unicamp-UAV (Simoes et al.)
    weight: 4
    min_scale: 0.3
    max_scale: 1.2
    overhead: 0.7
    compose: 0.4
    validate: ^DJI_0083_
    validate_scale: 0.6
  - path: ShanghaiTech/part_B_final/train_data
    credit: ShanghaiTech B (Zhang et al.)
    weight: 52
    min_scale: 0.6
    max_scale: 1.2
    overhead: 0.15
    validate: ^IMG_39\d\.
  - path: HIT-UAV/normal_xml
    credit: HIT-UAV (Suo et al.)
    weight: 4
    min_scale: 0.6
    max_scale: 1.4
    overhead: 0.7
    compose: 0.2
    skip: ^0_1[23]0_  # two flying heights by day, kept for counting false points
  - path: VOCdevkit/VOC2007
    credit: Pascal VOC 2007 (Everingham et al.), as background
    weight: 4
    min_scale: 0.5
    max_scale: 1.2
    overhead: 0.5
    compose: 0.25
    background: true
    skip: '[05]\.jpg'  # numbers that divide by 5 are for testing

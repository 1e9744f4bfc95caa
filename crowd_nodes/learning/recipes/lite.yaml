# Trains `lite`. models/lite.md says where each set comes from.
settings:
  steps: 10600
  validate_every: 1000
  crowd_density: 62  # that of eleven DroneCrowd training clips: 129 people a 1080p frame
  licence: research and other non-commercial use only, as its training data is
sets:
  - path: aerial/visdrone
    credit: VisDrone (Zhu et al.)
    weight: 42
    min_scale: 0.33
    max_scale: 1.3
    overhead: 0.7
    compose: 0.4
    skip: ^9999960_.*01[4-8]\d\.  # night frames, kept for counting false points
    validate: ^9999999_|^9999960_.*01[23]\d\.
    validate_scale: 0.7
  - path: aerial/manipal
    credit: Manipal-UAV (Akshatha et al.)
    weight: 13
    min_scale: 0.4
    max_scale: 1.3
    overhead: 0.7
    compose: 0.4
    validate: ^40_RD_
    validate_scale: 0.8
  - path: aerial/unicamp
    credit: Unicamp-UAV (Simoes et al.)
    weight: 8
    min_scale: 0.3
    max_scale: 1.2
    overhead: 0.7
    compose: 0.4
    validate: ^DJI_0083_
    validate_scale: 0.6
  - path: ShanghaiTech/part_B_final/train_data
    credit: ShanghaiTech B (Zhang et al.)
    weight: 19
    min_scale: 0.35
    max_scale: 1.2
    overhead: 0.3
    validate: ^IMG_39[0-2]\.
  - path: HIT-UAV/normal_xml
    credit: HIT-UAV (Suo et al.)
    weight: 6
    min_scale: 0.6
    max_scale: 1.4
    overhead: 0.7
    compose: 0.2
    skip: ^0_1[23]0_  # two flying heights by day, kept for counting false points
  - path: VOCdevkit/VOC2007
    credit: Pascal VOC 2007 (Everingham et al.), as background
    weight: 12
    min_scale: 0.5
    max_scale: 1.2
    overhead: 0.5
    compose: 0.25
    background: true
    skip: '[05]\.jpg'  # numbers that divide by 5 are for testing

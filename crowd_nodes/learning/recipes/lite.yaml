# The shipped `lite` model. models/lite.md says where each set comes from.
settings:
  steps: 7000
  validate_every: 1000
  crowd_density: 62  # that of eleven DroneCrowd training clips: 129 people a 1080p frame
  licence: research and other non-commercial use only, as its training data is
sets:
  - path: aerial/visdrone
    credit: VisDrone (Zhu et al.)
    weight: 56
    min_scale: 0.33
    max_scale: 1.2
    overhead: 0.7
    compose: 0.4
    validate: ^9999999_
    validate_scale: 0.7
  - path: aerial/manipal
    credit: Manipal-UAV (Akshatha et al.)
    weight: 16
    min_scale: 0.4
    max_scale: 1.3
    overhead: 0.7
    compose: 0.4
    validate: ^40_RD_
    validate_scale: 0.8
  - path: aerial/unicamp
    credit: Unicamp-UAV (Simoes et al.)
    weight: 12
    min_scale: 0.3
    max_scale: 1.2
    overhead: 0.7
    compose: 0.4
    validate: ^DJI_0083_
    validate_scale: 0.6
  - path: ShanghaiTech/part_B_final/train_data
    credit: ShanghaiTech B (Zhang et al.)
    weight: 13
    min_scale: 0.3
    max_scale: 1.0
    overhead: 0.4
    validate: ^IMG_39[0-2]\.
    validate_scale: 0.5
  - path: HIT-UAV/normal_xml
    credit: HIT-UAV (Suo et al.)
    weight: 5
    min_scale: 0.6
    max_scale: 1.3
    overhead: 0.7

# The shipped detector. models/ca-yolov5s.md says where each set comes from.
settings:
  steps: 3600
  batch_size: 32
  crop_px: 192
  late_crop_px: 256
  learning_rate: 0.003
  validate_every: 300
  licence: research and other non-commercial use only, as its training data is
sets:
  - path: VOCdevkit/VOC2007
    credit: Pascal VOC 2007 (Everingham et al.)
    weight: 76
    min_scale: 0.45
    max_scale: 2.0
    skip: '[05]\.jpg'  # numbers that divide by 5 are for testing
    validate: '[0248]1\.jpg'
  - path: shanghaitech_b_boxes.json
    taught_from: ShanghaiTech/part_B_final/train_data
    credit: ShanghaiTech B (Zhang et al.), boxes model-labelled by DETR
    weight: 19
    min_scale: 0.6
    max_scale: 2.0
  - path: aerial/visdrone
    credit: VisDrone (Zhu et al.)
    weight: 3
    min_scale: 0.8
    max_scale: 2.2
  - path: aerial/manipal
    credit: Manipal-UAV (Akshatha et al.)
    weight: 2
    min_scale: 0.8
    max_scale: 2.2

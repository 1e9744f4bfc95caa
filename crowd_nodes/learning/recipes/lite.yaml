# Trains `lite`. models/lite.md says where each set comes from.
settings:
  steps: 10000
  learning_rate: 0.003
  full_weight_people: 6
  batch_size: 128
  retain: 0  # with --init, train on in earnest
  rehearsal: 0
  crop_px: 256
  wide_every: 2
  validate_every: 5000
  licence: research and other non-commercial use only, as its training data is
sets:
  - path: visdrone_more_train
    credit: VisDrone (Zhu et al.)
    weight: 56
    min_scale: 0.36
    max_scale: 1.35
    overhead: 0.62
    compose: 0.3
    validate: &held_out ^(9999(942|950|966|981|984|990)|0000(150|197|309|366))_
  - path: visdrone_more_train  # again: enlarged, its trees are as soft as a blurred crowd
    credit: VisDrone (Zhu et al.)
    weight: 3
    min_scale: 1.2
    max_scale: 2.6
    overhead: 0.3
    background: true
    skip: *held_out
  - path: aerial/visdrone
    credit: VisDrone (Zhu et al.)
    weight: 4
    min_scale: 0.33
    max_scale: 1.3
    overhead: 0.6
    compose: 0.2
  - path: aerial/manipal
    credit: Manipal-UAV (Akshatha et al.)
    weight: 3
    min_scale: 0.4
    max_scale: 1.4
    overhead: 0.7
    compose: 0.35
    validate: ^40_RD_
  - path: aerial/unicamp
    credit: Unicamp-UAV (Simoes et al.)
    weight: 2
    min_scale: 0.4
    max_scale: 1.5
    overhead: 0.6
    compose: 0.25
    validate: ^DJI_0083_
  - path: semantic_drone
    credit: Semantic Drone Dataset (TU Graz)
    weight: 8
    min_scale: 0.45
    max_scale: 1.4
    overhead: 0.9
    compose: 0.3
    validate: ^winter_
  - path: tiny_people
    credit: TinyPerson (Yu et al.)
    weight: 8
    min_scale: 0.7
    max_scale: 1.6
    overhead: 0.5
    compose: 0.1
    validate: ^(bb_V00(05|22|23|30|35)|chitube_V000[78])_
  - path: ShanghaiTech/part_A_final/train_data
    credit: ShanghaiTech A (Zhang et al.)
    weight: 19
    min_scale: 0.28
    max_scale: 1.35
    overhead: 0.2
    packed: true
    validate: '[05]\.jpg'
  - path: ShanghaiTech/part_B_final/train_data
    credit: ShanghaiTech B (Zhang et al.)
    weight: 7
    min_scale: 0.4
    max_scale: 1.15
    overhead: 0.25
    validate: ^IMG_3[89]\d\.
  - path: BRT
    credit: Beijing BRT (Ding et al.)
    weight: 2
    min_scale: 0.4
    max_scale: 1.1
    overhead: 0.2
  - path: HIT-UAV/normal_xml
    credit: HIT-UAV (Suo et al.)
    weight: 7
    min_scale: 0.55
    max_scale: 1.4
    overhead: 0.5
    skip: ^[01]_(80|120)_|^0_130_30_|[13579]\.jpg  # some flights are for testing, and neighbouring frames are alike
    validate: ^[01]_100_
  - path: VOCdevkit/VOC2007
    credit: Pascal VOC 2007 (Everingham et al.), as background
    weight: 6
    min_scale: 0.3
    max_scale: 1.8
    overhead: 0.5
    compose: 0.1
    repaint: 0.4
    background: true
    skip: '[^137]\.jpg'  # numbers that divide by 5 are for testing
  - path: TinyPerson/train
    credit: TinyPerson (Yu et al.), as background
    weight: 3
    min_scale: 0.8
    max_scale: 1.8
    overhead: 0.5
    background: true
    skip: '[^0-3]\.jpg|^(bb_V00(05|22|23|30|35)|chitube_V000[78])_'  # each picture has several copies
  - path: UCMerced
    credit: UC Merced Land Use (Yang and Newsam), as empty ground
    weight: 6
    min_scale: 0.6
    max_scale: 2.5
    overhead: 1
    compose: 0.12
    empty: true
    validate: 9\d\.tif
  - path: caliterra
    credit: OpenDroneMap's Caliterra, as empty ground
    weight: 4
    min_scale: 0.2
    max_scale: 1.3
    overhead: 1
    compose: 0.15
    empty: true
    skip: '[^036]\.jpg'  # neighbouring pictures overlap
  - path: odm_parks
    credit: OpenDroneMap's Garfield and Lewis, as empty ground
    weight: 2
    min_scale: 0.5
    max_scale: 1.5
    overhead: 1
    compose: 0.2
    empty: true
  - path: rsscn7
    credit: RSSCN7 (Zou et al.), as empty ground
    weight: 5
    min_scale: 0.6
    max_scale: 2.5
    overhead: 1
    compose: 0.1
    empty: true
    validate: 7\.jpg
  - path: rsscn7  # again: its woods and houses from far up, which look most like a crowd
    credit: RSSCN7 (Zou et al.), as empty ground
    weight: 4
    min_scale: 0.6
    max_scale: 1.6
    overhead: 0.7
    empty: true
    skip: ^[a-d]|^g[0-2]|^.0|7\.jpg
  - path: scenes
    credit: Intel Image Classification (woods, rock, ice and sea), as empty ground
    weight: 12
    min_scale: 0.9
    max_scale: 2.6
    overhead: 0.4
    compose: 0.05
    empty: true
    validate: ^test_
  - {path: dtd, credit: 'Describable Textures (Cimpoi et al.), as empty ground', weight: 2, min_scale: 0.4, overhead: 1, empty: true}
  - path: textures
    credit: Texture exemplars (Zhou et al.), as empty ground
    weight: 2
    min_scale: 0.35
    overhead: 1
    empty: true
    validate: 7\.jpg
  - path: cats_lab
    credit: Drone-View Vehicle Image Set (CATS Lab), as empty ground
    weight: 1
    min_scale: 0.5
    max_scale: 1.3
    overhead: 1
    compose: 0.25
    empty: true
    skip: '[1-9]\)?\.jpg'
  - {path: UAV123/building5, credit: &uav123 'UAV123 (Mueller et al.), as empty ground', weight: 0.3, empty: true, skip: '[^0]\.jpg'}
  - {path: UAV123/car10, credit: *uav123, weight: 0.7, overhead: 0.5, empty: true, skip: '[^0]\.jpg'}
  - {path: UAV123/car16, credit: *uav123, weight: 0.7, overhead: 0.5, empty: true, skip: '[^0]\.jpg'}
  - {path: UAV123/building4, credit: *uav123, empty: true, skip: '[^0]\.jpg', validate: .}
  - {path: UAV123/car14, credit: *uav123, empty: true, skip: '[^0]\.jpg', validate: .}
  - {path: UAV123/truck4, credit: *uav123, empty: true, skip: '[^0]\.jpg', validate: .}
  - {path: seneca, credit: OpenDroneMap's Seneca, empty: true, skip: '[^0]\.jpg', validate: .}
  - {path: Mall, credit: Mall (Loy et al.), skip: '[^5].\.jpg|[^0]\.jpg', validate: .}
  - path: football
    credit: football-players-detection (Roboflow Universe users)
    weight: 2.5
    min_scale: 0.6
    max_scale: 2
    overhead: 0.3
    validate: ^(121364|42ba34|744b27|a9f16c)_
conditions:
  - {name: streets, only: &streets '/(9999(942|966|984|990)|0000(150|197|309|366))_', images: 60}
  - {name: open ground, only: ^aerial/, scale: 0.8}
  - {name: small people, only: *streets, scale: 0.5, images: 60}
  - {name: 'small people, open ground', only: ^aerial/, scale: 0.6}
  - {name: small street crowds, only: part_B, scale: 0.4}
  - {name: few clear people, only: ^football/, scale: 1.3, images: 30}
  - {name: beaches, only: ^tiny_people/}
  - {name: straight down, only: ^semantic_drone/}
  - {name: straight down, only: ^semantic_drone/, scale: 0.7, soft: true}
  - {name: from above, only: *streets, change: from_above, images: 150}
  - {name: 'from above, open ground', only: ^aerial/, change: from_above}
  - {name: 'from above, at night', only: '/9999(950|981)_', change: from_above}
  - {name: soft video frames, only: *streets, scale: 0.55, soft: true, images: 60}
  - {name: soft video frames, only: ^aerial/, scale: 0.7, soft: true}
  - {name: 'soft, from above', only: *streets, change: from_above, soft: true, images: 150}
  - {name: 'soft, from above', only: ^aerial/, change: from_above, soft: true}
  - {name: street crowds, only: part_B}
  - {name: dense crowds, only: part_A}
  - {name: tiny dense crowds, only: part_A, scale: 0.55, images: 30}
  - {name: tiny dense crowds, only: part_A, scale: 0.35, images: 15}
  - {name: crowds that fill the view, only: part_A, change: filling, scale: 0.6, images: 15}
  - {name: crowds that fill the view, only: part_A, change: filling, scale: 0.35, images: 20}
  - {name: crowds under hats or in rows, only: part_A, change: hats, scale: 0.6, images: 8}
  - {name: crowds under hats or in rows, only: part_A, change: rows, scale: 0.6, images: 8}
  - {name: empty desert and roads, only: ^UAV123/, images: 24}
  - {name: empty land of 21 kinds, only: ^UCMerced/, scale: 2, images: 105}
  - {name: empty grainy ground, only: ^(rsscn7|textures)/}
  - {name: 'empty woods, rock and water', only: ^scenes/, change: filling, images: 600}
  - {name: 'empty woods, rock and water', only: ^scenes/, change: filling, scale: 2, images: 400}
  - {name: empty ground in poor light, only: ^(rsscn7|textures)/, change: dusk}
  - {name: empty ground in poor light, only: ^scenes/, change: dusk, scale: 2, images: 300}
  - {name: empty ground in poor light, only: ^scenes/, change: coloured_light, scale: 2, images: 300}
  - {name: empty fields, only: ^seneca/, scale: 0.6, images: 6}
  - {name: night, only: '/9999(950|981)_', images: 30}
  - {name: crowds at dusk, only: part_A, change: dusk, scale: 0.8, images: 20}
  - {name: a shaking camera, only: part_., change: shake, scale: 0.8, images: 16}
  - {name: a shaking camera, only: *streets, change: shake, images: 14}
  - {name: coloured light and haze, only: part_A, change: coloured_light, images: 30}
  - {name: coloured light and haze, only: *streets, change: coloured_light, images: 10}
  - {name: heavy compression, only: part_., change: compression, images: 16}
  - {name: heavy compression, only: *streets, change: compression, images: 14}
  - {name: enlarged streets, only: *streets, scale: 1.4, soft: true, images: 30}
  - {name: near people, only: '/(9999966|0000366)_', scale: 1.8, images: 10}
  - {name: near people, only: ^Mall/, scale: 1.2, images: 8}
  - {name: very near people, only: ^football/, scale: 3, images: 10}
  - {name: very near people, only: ^Mall/, scale: 2.5, images: 6}
  - {name: thermal, only: ^HIT-UAV/, images: 80}
  - {name: small thermal people, only: ^HIT-UAV/, scale: 0.65, images: 60}
  - {name: 'video, standing crowds', only: part_., change: standing, images: 12}
  - {name: 'video, walkers', only: *streets, change: walking, scale: 0.8, images: 24}
  - {name: 'video, a mall', only: ^Mall/, frames_back: 1, scale: 0.6}
  - {name: 'video, moving clutter', only: ^UAV123/, frames_back: 4, images: 15}

# An example for the `zones` setting. Points are [east, north] in metres from the map's origin,
# or {lat: 52.5163, lon: 13.3777}.
zones:
  - name: Stage front
    points: [[-15, 4], [15, 4], [15, 14], [-15, 14]]
  - name: Stairs
    points: [[20, -10], [26, -10], [26, 0], [20, 0]]
    levels: [1, 2, 3]  # persons per square metre for watch, warning and danger
lines:
  - name: South gate  # "in" is from right to left, looking from the first point to the last: northwards here
    points: [[-8, -12], [8, -12]]

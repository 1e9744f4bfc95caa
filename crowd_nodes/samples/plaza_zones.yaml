# Zones for plaza.mp4, in metres to the right of and ahead of the point under its camera.
# With altitude 7.1, pitch -16.5 and hfov 35.6, its walkers come out about 1.8 m tall at every distance.
zones:
  - name: Crossroads
    points: [[-3, 20], [6, 20], [7, 28], [-3, 28]]
lines:
  - name: East path
    points: [[4, 18], [4, 32]]

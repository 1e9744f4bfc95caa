# Zones for the console's demo, in the metres of plaza_zones.yaml.
zones:
  - name: Crossroads
    points: [[-3, 20], [3, 20], [3.5, 28], [-3, 28]]
    levels: [0.3, 0.6, 1.2]  # far under the usual ones, so that a few walkers raise an alert
  - name: Lawn
    points: [[-3.5, 14], [3, 14], [3, 18], [-3.5, 18]]
lines:
  - name: East path
    points: [[4.5, 18], [4.5, 32]]

"""A vehicle whose graph and clock the test plays."""

import shapely

from crowd_nodes.common.geo import GeoOrigin
from crowd_nodes.common.zone import Level, ZoneState
from crowd_nodes.media.images import encode_image
from crowd_nodes.results.live.projection import Projection
from crowd_nodes.results.live.values import Count, Ground, Picture, Plan, PlannedZone, Scene
from crowd_nodes.results.live.vehicle import Vehicle
from support import flights

AT = flights.pose((0, 0, 25))
PROJECTION = Projection.of(flights.SMALL_CAMERA, AT, flights.HEAD_M)
NOBODY = flights.packed(1)[:0]
GROUND = Ground(AT.position_m, NOBODY, NOBODY, PROJECTION, b"", AT.position_m[:2], 0.5)
JPEG = encode_image(flights.render(NOBODY, AT))


class Played(Vehicle):
    def __init__(self, name=""):
        self.now_s = 1000.0
        super().__init__(name, 3.0, lambda: self.now_s)
        stage = PlannedZone("Stage", "r1", shapely.box(-4, -4, 4, 4))
        self.plan = Plan("zones.yaml", {"Stage": stage}, origin=GeoOrigin(*flights.HOME_DEG))

    def see(self, fault="", ground=GROUND, **levels):
        """One frame, with a level's word for each zone."""
        stamp_ns = round(self.now_s * 1e9)
        zones = [
            ZoneState(name, False, reason="out of view")
            if word == "unknown"
            else ZoneState(name, False, Level[word.upper()], "", 120, 5.25, 1.0, low=100, high=150)
            for name, word in levels.items()
        ]
        self.add_count(Count(fault=fault) if fault else Count(200, 170, 240, 1.0))
        self.add_picture(Picture(stamp_ns, JPEG))
        self.add_scene(Scene(stamp_ns, zones, fault, "", ground, (480, 270)))
        return self.status()

import pytest

from crowd_nodes.detection.classes import Role, role_of

NAMES = {
    Role.PERSON: ["Person_sitting", " Pedestrians", "seaPerson", "person-2", "Woman", "person_no_helmet", "行人"],
    Role.HEAD: ["head", "Heads", "person_head", "Human face"],
    Role.IGNORED: ["DontCare", "ignored regions", "crowd", "person group"],
    Role.VEHICLE: ["Car", "OtherVehicle"],
    Role.OTHER: ["pedestrian crossing", "no-person", "person poster", "Human hand", "headlight", "snowman", "0", ""],
}


@pytest.mark.parametrize("role", NAMES)
def test_a_class_is_known_by_its_words(role):
    assert {name: role_of(name) for name in NAMES[role]} == dict.fromkeys(NAMES[role], role)

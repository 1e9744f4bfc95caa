"""What to train on and how: a recipe file, or data sets named on the command line."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from crowd_nodes.common.errors import InputError
from crowd_nodes.common.settings import Settings, setting
from crowd_nodes.datasets.labels import Sample, read_labels
from crowd_nodes.datasets.labels.dronecrowd import clip_and_frame
from crowd_nodes.datasets.labels.table import read_text
from crowd_nodes.media.images import list_images

RECIPES = Path(__file__).parent / "recipes"
HELD_OUT_SHARE = 0.15
_TEST_FOLDER = re.compile(r"(.*[-_])?test(ing|_data|-dev|\d{4})?", re.IGNORECASE)
_VALIDATION_FOLDER = re.compile(r"(.*[-_])?val(id|idation|_data|\d{4})?", re.IGNORECASE)


@dataclass(frozen=True)
class SetSettings(Settings):
    """One entry of a recipe's `sets`."""

    path: str = setting("", "The data set, under the data root.")
    taught_from: str = setting(
        "", "Head points or bare images. If `path` is missing, `train teach` makes it from them."
    )
    credit: str = setting("", "What the model's metadata calls it.")
    weight: float = setting(1.0, "Its share of the crops, against the other sets'.", 0.0, 1e6)
    min_scale: float = setting(0.6, "The least that an image is scaled by.", 0.02, 8.0)
    max_scale: float = setting(1.4, "The most that an image is scaled by.", 0.02, 8.0)
    overhead: float = setting(0.0, "The share of crops turned and foreshortened, as if seen from above.", 0.0, 1.0)
    compose: float = setting(0.0, "The share of crops that get a crowd pasted in.", 0.0, 1.0)
    background: bool = setting(False, "Learn only what is not a person from it: its people become ignored regions.")
    empty: bool = setting(False, "The images show nobody, and need no label files.")
    packed: bool = setting(False, "Its people stand shoulder to shoulder, so their spacing tells their size.")
    repaint: float = setting(0.0, "The share of crops that are replaced by drawn ground, such as sand.", 0.0, 1.0)
    skip: str = setting("", "A regular expression: images whose name has a match are left out.")
    validate: str = setting("", "A regular expression: images whose name has a match are held out for validation.")
    validate_scale: float = setting(1.0, "What held-out images are scaled by, to look like the target.", 0.02, 8.0)


@dataclass(frozen=True)
class Condition(Settings):
    """One entry of a recipe's `conditions`: some held-out images, which are scored as one row."""

    name: str = setting("", "The row's name. Entries with the same name share a row.")
    only: str = setting("", "A regular expression: held-out images whose path under the data root has a match.")
    images: int = setting(0, "Take this many of them at most, evenly spread; 0 takes all.", 0, 10**6)
    scale: float = setting(1.0, "What the images are scaled by.", 0.02, 8.0)
    change: str = setting(
        "none",
        "What is simulated on the images.",
        choices=(
            "none",
            "coloured_light",
            "compression",
            "dusk",
            "shake",
            "from_above",
            "filling",
            "hats",
            "rows",
            "standing",
            "walking",
            "grey",
            "projector_dots",
            "deep_shade",
            "motion_blur",
            "lying",
            "legs",
        ),
    )
    soft: bool = setting(False, "Also blur and compress the images a little, as a drone's video does.")
    frames_back: int = setting(0, "For video: the image this many files earlier is the earlier frame.", 0, 1000)


@dataclass(frozen=True)
class DataSet:
    settings: SetSettings
    training: list[Sample]
    validation: list[Sample]

    @property
    def credit(self) -> str:
        return self.settings.credit or Path(self.settings.path).resolve().name


@dataclass(frozen=True)
class Recipe:
    settings: dict[str, Any] = field(default_factory=dict)
    sets: list[SetSettings] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)

    def sets_unless(self, named: Sequence[Path]) -> list[SetSettings]:
        """Data that the user names replaces a recipe's."""
        return [SetSettings(path=str(path.absolute())) for path in named] or self.sets

    def conditions_unless(self, named: Sequence[Path]) -> list[Condition]:
        """The conditions choose among the recipe's own sets, so they go with those."""
        return [] if named else self.conditions


def read_recipe(name: str) -> Recipe:
    """A shipped recipe's name, or a YAML file. Keys may be in any letter case."""
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    path = shipped.get(name.lower(), Path(name))
    if not path.is_file():
        raise InputError(f"recipe {name}: no such file, and not a shipped recipe ({', '.join(shipped)})")
    try:
        document = _known(yaml.safe_load(read_text(path)), ("base", "settings", "sets", "conditions"))
        base = _base(document.get("base"), shipped)
        sets = _with_changes(base.sets, [_known(entry, SetSettings.rules()) for entry in document.get("sets") or ()])
        conditions = [Condition(**_known(entry, Condition.rules())) for entry in document.get("conditions") or ()]
        for pattern in [text for entry in sets for text in (entry.skip, entry.validate)] + [c.only for c in conditions]:
            re.compile(pattern)
        settings = {str(key).lower(): _number(value) for key, value in (document.get("settings") or {}).items()}
        return Recipe(base.settings | settings, sets, conditions or base.conditions)
    except (yaml.YAMLError, re.error, InputError, AttributeError, TypeError) as error:
        raise InputError(f"{path}: not a recipe: {error}") from error


def _base(name: Any, shipped: Collection[str]) -> Recipe:
    if name and str(name).lower() not in shipped:
        raise InputError(f"base {name} is not a shipped recipe ({', '.join(shipped)})")
    return read_recipe(name) if name else Recipe()


def _with_changes(base: list[SetSettings], entries: list[dict[str, Any]]) -> list[SetSettings]:
    """An entry changes the base's set of the same path, or else adds a set."""
    sets, paths = list(base), [one.path for one in base]
    for entry in entries:
        if entry.get("path") in paths:
            row = paths.index(entry["path"])
            sets[row] = dataclasses.replace(sets[row], **entry)
        else:
            sets.append(SetSettings(**entry))
    return sets


def _number(value: Any) -> Any:
    """YAML 1.1 takes 1e-3 for text."""
    return float(value) if isinstance(value, str) and re.fullmatch(r"\d+\.?\d*e[-+]?\d+", value.lower()) else value


def _known(mapping: dict[Any, Any], keys: Any) -> dict[str, Any]:
    lowered = {str(key).lower(): value for key, value in mapping.items()}
    if unknown := sorted(set(lowered) - set(keys)):
        raise InputError(f"unknown key {unknown[0]}; the keys are {', '.join(keys)}")
    return lowered


def load_sets(entries: Sequence[SetSettings], root: Path, validation: Sequence[Path] = ()) -> list[DataSet]:
    """Read each set and split it. If nothing says which images validate, the end of each set does."""
    sets = [_split(entry, root / entry.path) for entry in entries]
    for path in validation:
        held_out = read_labels(path)
        names = {sample.image.resolve() for sample in held_out}
        sets = [
            DataSet(
                one.settings, [sample for sample in one.training if sample.image.resolve() not in names], one.validation
            )
            for one in sets
        ]
        sets.append(DataSet(SetSettings(path=str(path)), [], held_out))
    if not any(one.validation for one in sets):
        sets = [_hold_out_end(one) for one in sets]
    for part in ("training", "validation"):
        if not any(len(sample.points) for one in sets for sample in getattr(one, part)):
            raise InputError(f"no labelled person is left for {part}: add images, or name a validation set with --val")
    return sets


def _split(entry: SetSettings, path: Path) -> DataSet:
    training: list[Sample] = []
    validation: list[Sample] = []
    for sample in _unlabelled(path) if entry.empty else read_labels(path):
        folders = sample.image.relative_to(path).parts[:-1] if sample.image.is_relative_to(path) else ()
        in_validation = any(map(_VALIDATION_FOLDER.fullmatch, folders))
        # DroneCrowd's own validation folder is reported to hold test images.
        if any(map(_TEST_FOLDER.fullmatch, folders)) or (in_validation and clip_and_frame(sample.image)):
            continue
        if entry.skip and re.search(entry.skip, sample.image.name):
            continue
        if entry.background:
            sample = _without_people(sample)
        held_out = in_validation or (entry.validate and re.search(entry.validate, sample.image.name))
        (validation if held_out else training).append(sample)
    return DataSet(entry, training, validation)


def _unlabelled(folder: Path) -> list[Sample]:
    if not (folder.is_dir() and (images := list_images(folder))):
        raise InputError(f"{folder}: not a folder of images")
    return [Sample.of_boxes(image, ()) for image in images]


def _without_people(sample: Sample) -> Sample:
    if sample.boxes is None:
        raise InputError(f"{sample.image}: a background set needs boxes round its people, not points")
    return Sample.of_boxes(sample.image, (), [*sample.ignored, *sample.boxes])


def _hold_out_end(one: DataSet) -> DataSet:
    """A run of images, as a random few would have their video neighbours trained on; of DroneCrowd, whole clips."""
    samples = one.training
    cut = max(len(samples) - max(round(HELD_OUT_SHARE * len(samples)), 1), 1)
    clips = [(clip_and_frame(sample.image) or (None,))[0] for sample in samples]
    if cut < len(samples) and clips[cut] is not None:
        cut = clips.index(clips[cut]) or cut
    return dataclasses.replace(one, training=samples[:cut], validation=samples[cut:])

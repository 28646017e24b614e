"""A site's own labelled frames, as CVAT, Label Studio and Roboflow export them."""

import json
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path, PureWindowsPath
from typing import Annotated

import numpy as np
from pydantic import BaseModel, BeforeValidator, FiniteFloat, PositiveInt, ValidationError

from watchlist.errors import DataError
from watchlist.eval.detector.labels import LabelledPicture
from watchlist.text import folded
from watchlist.vision.folders import files_under

_Id = Annotated[str, BeforeValidator(lambda value: str(value).removesuffix(".0"))]


class _Image(BaseModel):
    id: _Id
    file_name: str
    width: PositiveInt
    height: PositiveInt


class _Annotation(BaseModel):
    image_id: _Id
    category_id: _Id
    bbox: list[FiniteFloat] = []
    iscrowd: bool = False


class _Category(BaseModel):
    id: _Id
    name: str


class _Coco(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def read_coco(path: Path, category: str | None = None) -> list[LabelledPicture]:
    """`path` is the JSON file, or a folder that holds one. A frame with no label has no face."""
    file = _only_json(path) if path.is_dir() else path
    try:
        coco = _Coco.model_validate(json.loads(file.read_bytes()))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        reason = f"{where}: {problem['msg']}" if where else "it has no `images` or `annotations`"
        raise DataError(f"{file}: not COCO labels ({reason})") from None
    except ValueError as error:
        raise DataError(f"{file}: not JSON ({error})") from None

    images = {image.id: image for image in coco.images}
    if len(images) < len(coco.images):
        ((twice, _),) = Counter(image.id for image in coco.images).most_common(1)
        raise DataError(f"{file}: more than one image has the id {twice}")
    names = {entry.id: folded(entry.name) for entry in coco.categories}
    wanted = {folded(category)} if category else {"face", "faces"}
    boxes: dict[tuple[str, bool], list[list[float]]] = defaultdict(list)
    for index, label in enumerate(coco.annotations):
        where = f"{file}: annotations.{index}"
        if label.image_id not in images or label.category_id not in names:
            raise DataError(f"{where} names an image or a category that is not listed")
        if names[label.category_id] in wanted:
            box = _xyxy(label.bbox, images[label.image_id], where)
            if box in boxes[label.image_id, label.iscrowd]:
                raise DataError(f"{where} repeats an earlier box, which would count as a miss")
            boxes[label.image_id, label.iscrowd].append(box)
    if not any(not crowd for _, crowd in boxes):
        raise DataError(
            f"{file} has no single box of the category {category or 'face'}; choose one with "
            f"--category: {', '.join(sorted(set(names.values()))) or 'it lists none'}"
        )

    root = file.absolute().parent
    paths = _locate(coco.images, root.parent if root.name == "annotations" else root)
    return [
        LabelledPicture(
            found,
            "frames",
            np.reshape(boxes[image.id, False], (-1, 4)),
            np.reshape(boxes[image.id, True], (-1, 4)),
            (image.width, image.height),
        )
        for image, found in zip(coco.images, paths, strict=True)
    ]


def _only_json(folder: Path) -> Path:
    files = sorted(f for f in folder.rglob("*.json") if not f.name.startswith("."))
    if not files:
        raise DataError(f"{folder} has neither CMU+MIT's list.html nor a COCO .json file")
    if len(files) > 1:
        raise DataError(f"{folder} has {len(files)} .json files: name one, such as {files[0]}")
    return files[0]


def _xyxy(bbox: list[float], image: _Image, where: str) -> list[float]:
    if len(bbox) == 4:
        x, y, width, height = bbox
        centre_inside = 0 <= x + width / 2 <= image.width and 0 <= y + height / 2 <= image.height
        if min(width, height) > 1 and centre_inside:
            return [x, y, x + width, y + height]
    raise DataError(
        f"{where}: bbox {bbox} is not left, top, width and height in the pixels of "
        f"{image.file_name} ({image.width} x {image.height})"
    )


def _locate(images: list[_Image], root: Path) -> list[Path]:
    """Exports keep the labelling machine's folders, so the longest matching ending decides."""
    by_ending = defaultdict(list)
    for path in files_under(root):
        for ending in _endings(str(path)):
            by_ending[ending].append(path)
    paths: dict[Path, str] = {}
    for image in images:
        name = image.file_name
        found = next((by_ending[end] for end in _endings(name) if end in by_ending), [])
        if root / name in found:
            found = [root / name]
        if len(found) != 1:
            raise DataError(f"{name!r} is labelled, but {root} has {len(found)} files of that name")
        if found[0] in paths:
            raise DataError(f"{found[0]} is labelled twice: as {paths[found[0]]} and as {name}")
        paths[found[0]] = name
    return list(paths)


def _endings(name: str) -> list[tuple[str, ...]]:
    parts = PureWindowsPath(unicodedata.normalize("NFC", name)).parts
    return [parts[start:] for start in range(len(parts))]

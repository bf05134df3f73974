"""Small datasets in every format that is read."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import rasterio
from PIL import ExifTags, Image, ImageDraw
from rasterio.transform import from_bounds

from blind_cartographer import is_land
from visgeo.images import save_bytes


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Image.Image):
        content.save(path)
    else:
        content = content if isinstance(content, str | bytes) else json.dumps(content, ensure_ascii=False)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_parquet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


def exif_with(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def image_cell(image):
    return {"bytes": save_bytes(image, "PNG"), "path": None}


NESTED = [(100, 100, 80), (100, 100, 40), (260, 100, 40)]
NESTED_TREE = [[0, 1], [1, 2], [0, 3]]


def circles(shapes=NESTED, width=3, ink="black", paper="white", mode="RGB", scale=1):
    image = Image.new(mode, (320 * scale, 200 * scale), paper)
    inks = ink if isinstance(ink, list) else [ink] * len(shapes)
    for (x, y, radius), colour in zip(shapes, inks, strict=True):
        ImageDraw.Draw(image).circle((x * scale, y * scale), radius * scale, outline=colour, width=width)
    return image


def curve_rows(counts):
    """Rows in the columns of AmirMohseni/CurveBench, one category after another."""
    cell = image_cell(circles())
    return [
        {
            "image": cell,
            "category": name.title(),
            "filename": f"{n}.png",
            "num_nodes": 3,
            "tree": "[(0, 1), (1, 2), (0, 3)]",
        }
        for name, count in counts.items()
        for n in range(count)
    ]


def elevation_rows(count):
    """Rows in the columns of UlrickBL/elevation-dataset-synthetic-v2."""
    image = Image.new("RGB", (1920, 636), "white")
    ImageDraw.Draw(image).rectangle((192, 159, 383, 317), "black")
    truth = json.dumps([{"bbox_2d": [100, 250, 200, 500], "label": "window"}])
    cell = image_cell(image)
    return [{"id": index, "image": cell, "ground_truth": truth} for index in range(count)]


def grid_rows(step=10, names=("lat", "lon", "is_land")):
    lats, lons = (
        axis.ravel() for axis in np.meshgrid(np.arange(90 - step / 2, -90, -step), np.arange(step / 2 - 180, 180, step))
    )
    return [
        dict(zip(names, row, strict=True))
        for row in zip(lats.tolist(), lons.tolist(), is_land(lats, lons).tolist(), strict=True)
    ]


def write_raster(path, values, bounds, crs="EPSG:4326", nodata=None):
    values = np.asarray(values)
    height, width = values.shape
    transform = from_bounds(*bounds, width, height)
    with rasterio.open(path, "w", "GTiff", width, height, 1, crs, transform, values.dtype, nodata) as raster:
        raster.write(values, 1)
    return path


# One detection dataset: pixel boxes on images of SIZE. The last image holds nothing.
SIZE = WIDTH, HEIGHT = 1600, 400
CLASSES = ["café", "dog"]
OBJECTS = {
    "a b": [("café", (160, 40, 480, 200)), ("dog", (800, 200, 1600, 400))],
    "é": [("dog", (400, 100, 1200, 300))],
    "none": [],
}
TRUTH = {
    "a b": [{"bbox_2d": [100, 100, 300, 500], "label": "café"}, {"bbox_2d": [500, 500, 1000, 1000], "label": "dog"}],
    "é": [{"bbox_2d": [250, 250, 750, 750], "label": "dog"}],
    "none": [],
}


def photo():
    return Image.new("RGB", SIZE, "grey")


def _write_images(folder):
    for name in OBJECTS:
        write(folder / f"{name}.jpg", photo())


def xywh(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def coco_document(names=tuple(OBJECTS)):
    return {
        "images": [
            {"id": i, "file_name": f"{name}.jpg", "width": WIDTH, "height": HEIGHT} for i, name in enumerate(names)
        ],
        "categories": [{"id": i, "name": name} for i, name in enumerate(["a parent with no boxes", *CLASSES])],
        "annotations": [
            {"id": 0, "image_id": i, "category_id": 1 + CLASSES.index(label), "bbox": xywh(box), "iscrowd": 0}
            for i, name in enumerate(names)
            for label, box in OBJECTS[name]
        ],
    }


def write_coco(folder):
    _write_images(folder / "images")
    write(folder / "annotations.json", coco_document())


def voc_xml(objects, size=SIZE, extra=""):
    bndbox = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    items = "".join(f"<object><name>{label}</name>{extra}{bndbox.format(*box)}</object>\n" for label, box in objects)
    return f"<annotation>\n<size><width>{size[0]}</width><height>{size[1]}</height></size>\n{items}</annotation>\n"


def write_voc(folder):
    _write_images(folder / "JPEGImages")
    for name, objects in OBJECTS.items():
        write(folder / "Annotations" / f"{name}.xml", '<?xml version="1.0" encoding="utf-8"?>' + voc_xml(objects))


def yolo_rows(objects):
    return "".join(
        f"{CLASSES.index(label)} {(x1 + x2) / 2 / WIDTH} {(y1 + y2) / 2 / HEIGHT} "
        f"{(x2 - x1) / WIDTH} {(y2 - y1) / HEIGHT}\n"
        for label, (x1, y1, x2, y2) in objects
    )


def write_yolo(folder):
    _write_images(folder / "images")
    write(folder / "classes.txt", "\n".join(CLASSES) + "\n")
    for name, objects in OBJECTS.items():
        if objects:
            write(folder / "labels" / f"{name}.txt", yolo_rows(objects))


def _items(objects):
    return [{"bbox_2d": list(box), "label": label} for label, box in objects]


def write_jsonl(folder):
    _write_images(folder / "images")
    lines = [
        json.dumps({"image": f"images\\{name}.jpg", "objects": _items(one)}, ensure_ascii=False)
        for name, one in OBJECTS.items()
    ]
    write(folder / "data.jsonl", "\n".join(lines) + "\n")


def write_sidecars(folder):
    _write_images(folder)
    for name, objects in OBJECTS.items():
        write(folder / f"{name}.json", _items(objects))


def hf_dataset():
    import datasets

    objects = {
        "bbox": datasets.List(datasets.List(datasets.Value("float32"))),
        "category": datasets.List(datasets.ClassLabel(names=CLASSES)),
    }
    features = datasets.Features({"image_id": datasets.Value("string"), "image": datasets.Image(), "objects": objects})
    rows = [
        {
            "image_id": name,
            "image": image_cell(photo()),
            "objects": {"bbox": [list(box) for _, box in one], "category": [CLASSES.index(label) for label, _ in one]},
        }
        for name, one in OBJECTS.items()
    ]
    return datasets.Dataset.from_list(rows, features)


def write_hf(folder):
    folder.mkdir(parents=True, exist_ok=True)
    hf_dataset().to_parquet(folder / "data.parquet")


DETECTION_WRITERS = {
    "coco": write_coco,
    "voc": write_voc,
    "yolo": write_yolo,
    "jsonl": write_jsonl,
    "json": write_sidecars,
    "hf": write_hf,
}

# The same text, as other programs and systems save it.
RESAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a bom": lambda text: text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}

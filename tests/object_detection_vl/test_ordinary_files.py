"""Datasets as annotation tools export them, and as people keep them."""

import base64
import json
import shutil
import struct
import zlib

import numpy as np
import pytest
import yaml
from PIL import Image

from object_detection_vl import examples
from object_detection_vl.coco_ap import coco_stats
from tests.support.commands import visgeo
from tests.support.data import voc_xml, write, write_parquet
from visgeo.images import as_seen, save_bytes

PICTURE = Image.new("RGB", (200, 100), "grey")
DOG = [{"bbox_2d": [100, 200, 500, 600], "label": "dog"}]  # 20, 20, 100, 60 in pixels
ROW = "0 0.3 0.4 0.4 0.4\n"


def truths(source, subset=None, **arguments):
    arguments = arguments if subset else {"evaluate_on": "all"} | arguments
    return {one.id: one.truth for one in examples(subset or "eval", source=source, **arguments)}


def coco(names, bbox=(20, 20, 80, 40), **more):
    return {
        "images": [{"id": at, "file_name": name} for at, name in enumerate(names)],
        "annotations": [{"image_id": at, "category_id": 1, "bbox": bbox, **more} for at in range(len(names))],
        "categories": [{"id": 1, "name": "dog"}, {"id": 2, "name": "cat"}],
    }


def yolo(folder, **settings):
    for split in ("train", "val"):
        write(folder / f"images/{split}/{split}.png", PICTURE)
        write(folder / f"labels/{split}/{split}.txt", ROW)
    settings = {"train": "images/train", "val": "images/val", "names": ["dog"]} | settings
    return write(folder / "data.yaml", yaml.safe_dump(settings))


LABELME = {"shapes": [{"label": "dog", "points": [[100, 60], [20, 20]], "shape_type": "rectangle"}]}
REGION = {"x": 10, "y": 20, "width": 40, "height": 40, "rectanglelabels": ["dog"]}
TURNED = {"x": 50, "y": 20, "width": 20, "height": 80, "rotation": 90, "rectanglelabels": ["dog"]}
OBJECTS = {"bbox": [[20, 20, 100, 60]], "category": ["dog"]}


def task(value, image="/data/upload/1/0a1b2c3d-a.png"):
    result = [{"original_width": 200, "original_height": 100, "value": value}]
    return [{"data": {"image": image}, "annotations": [{"result": result}, {"was_cancelled": True, "result": []}]}]


def cvat(shape):
    return (
        f'<annotations><version>1.1</version><image name="a.png" width="200" height="100">{shape}</image></annotations>'
    )


def ndjson(**annotations):
    header = {"type": "dataset", "class_names": {"0": "dog"}}
    image = {"type": "image", "file": "a.png", "url": "https://example.org/a.png", "annotations": annotations}
    return f"{json.dumps(header)}\n{json.dumps(image)}\n"


FILES = {
    "labelme": ("a.json", LABELME),
    "labelme parts": (
        "a.json",
        {
            "shapes": [
                {"label": "dog", "points": [[20, 20], [40, 20], [30, 50]], "group_id": 1, "shape_type": "polygon"},
                {"label": "dog", "points": [[70, 30], [100, 60], [80, 60]], "group_id": 1, "shape_type": "polygon"},
                {"label": "nose", "points": [[25, 25]], "shape_type": "point"},
            ]
        },
    ),
    "cvat": ("annotations.xml", cvat('<box label="dog" xtl="20" ytl="20" xbr="100" ybr="60"/><tag label="day"/>')),
    "cvat polygon": ("annotations.xml", cvat('<polygon label="dog" points="20,20;100,30;50,60"/>')),
    "cvat ellipse": ("annotations.xml", cvat('<ellipse label="dog" cx="60" cy="40" rx="40" ry="20"/>')),
    "label studio": ("project.json", task(REGION)),
    "label studio turned": ("project.json", task(TURNED, "/data/local-files/?d=pics%2Fa.png")),
    "label studio polygon": (
        "project.json",
        task({"points": [[10, 20], [50, 60], [9e1 / 3, 40]], "polygonlabels": ["dog"]}),
    ),
    "label studio min": ("project.json", [{"image": "s3://bucket/a.png", "label": [REGION]}]),
    "ultralytics": ("set.ndjson", ndjson(boxes=[[0, 0.3, 0.4, 0.4, 0.4]])),
    "ultralytics segments": ("set.ndjson", ndjson(segments=[[0, 0.1, 0.2, 0.5, 0.2, 0.3, 0.6]])),
    "lvis": ("lvis.json", coco(["a.png"]) | {"images": [{"id": 0, "coco_url": "http://example.org/val2017/a.png"}]}),
    "metadata.csv": ("metadata.csv", f'file_name,objects\na.png,"{OBJECTS}"\n'),
    "metadata.csv in columns": ("metadata.csv", 'file_name,bbox,label\na.png,"[[20, 20, 100, 60]]","[""dog""]"\n'),
    "metadata.jsonl": ("metadata.jsonl", {"photo_file_name": "a.png", "objects": OBJECTS}),
    "metadata.parquet": ("metadata.parquet", [{"file_name": "a.png", "objects": OBJECTS}]),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_tools_own_file(tmp_path, kind):
    name, content = FILES[kind]
    write(tmp_path / "a.png", PICTURE)
    path = (write_parquet if name.endswith("parquet") else write)(tmp_path / name, content)
    arguments = {"truth_format": "xyxy_pixels"} if "metadata" in name else {}
    assert truths(tmp_path, **arguments) == truths(path, **arguments) == {"a.png": DOG}


def test_labelme_may_hold_its_picture(tmp_path):
    write(tmp_path / "a.json", LABELME | {"imageData": base64.b64encode(save_bytes(PICTURE, "PNG")).decode()})
    assert truths(tmp_path) == {"a.json": DOG}


def test_an_image_folder_in_zip_files(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write(tmp_path / "loose/a.png", PICTURE)
    write(tmp_path / "loose/metadata.jsonl", {"file_name": "a.png", "objects": OBJECTS})
    for split in ("train", "test"):
        shutil.make_archive(tmp_path / f"set/{split}", "zip", tmp_path / "loose")
    assert truths(tmp_path / "set", "eval", truth_format="xyxy_pixels") == {"test/a.png": DOG}
    assert truths(tmp_path / "set/test.zip", truth_format="xyxy_pixels") == {"a.png": DOG}


def test_a_folder_that_the_yaml_does_not_list_is_left_out(tmp_path):
    yolo(tmp_path)
    for name, row in (("x", ROW), ("val", "7 broken")):
        write(tmp_path / f"old/images/{name}.png", PICTURE)
        write(tmp_path / f"old/labels/{name}.txt", row)
    assert list(truths(tmp_path)) == ["images/val/val.png", "images/train/train.png"]


def test_path_in_the_yaml(tmp_path):
    yolo(tmp_path / "data/v2")
    yolo(tmp_path / "data/v1")
    settings = "path: {}\ntrain: images/train\nval: images/val\nnames: [dog]\n"
    assert truths(write(tmp_path / "data/my.yaml", settings.format("v2")), "eval") == {"v2/images/val/val.png": DOG}
    outside = write(tmp_path / "configs/my.yaml", settings.format("../data/v2"))
    with pytest.raises(ValueError, match="outside the file's folder.*images_dir"):
        truths(outside)
    assert truths(outside, "eval", images_dir=tmp_path / "data/v2") == {"images/val/val.png": DOG}
    assert len(truths(yolo(tmp_path / "moved", path="../datasets/coco8"))) == 2


def test_a_dataset_named_annotations_is_read_alone(tmp_path):
    for name in ("annotations", "other"):
        write(tmp_path / f"{name}/images/{name}.png", PICTURE)
        write(tmp_path / f"{name}/boxes.json", coco([f"{name}.png"]))
    assert list(truths(tmp_path / "annotations")) == ["images/annotations.png"]
    (tmp_path / "annotations/images").rename(tmp_path / "images")
    assert list(truths(tmp_path / "annotations")) == ["images/annotations.png"]


@pytest.mark.parametrize(("suffix", "content"), [("txt", ROW), ("json", DOG), ("json", LABELME)])
def test_label_files_without_an_image_are_warned_of(tmp_path, suffix, content):
    write(tmp_path / "a.png", PICTURE)
    write(tmp_path / "classes.txt", "dog\n")
    for name in "abc":
        write(tmp_path / f"{name}.{suffix}", content)
    arguments = {"source": tmp_path} | ({"truth_format": "xyxy_1000"} if content is DOG else {})
    assert visgeo("check", "object-detection-vl", "-a", arguments).count("no image lies") == 2


def test_a_repeated_row_counts_once(tmp_path, caplog):
    yolo(tmp_path)
    write(tmp_path / "labels/val/val.txt", ROW * 2)
    assert (
        truths(tmp_path, "eval") == {"images/val/val.png": DOG}
        and "val.txt:2: a box that is written twice" in caplog.text
    )


@pytest.mark.parametrize(
    ("box", "is_warned"),
    [({"bbox": [120, 20, 180, 60]}, True), ({"bbox": [20, 20, 100, 60], "area": 3200}, True), ({"area": 3200}, False)],
)
def test_coco_boxes_that_are_corners_are_warned_of(tmp_path, caplog, box, is_warned):
    write(tmp_path / "a.png", PICTURE)
    truths(write(tmp_path / "boxes.json", coco(["a.png"], **box)))
    assert ('truth_format="xyxy_pixels"' in caplog.text) == is_warned


def test_voc_counts_from_one_only_in_its_own_files(tmp_path, caplog):
    write(tmp_path / "a.png", PICTURE)
    box = "<object><name>dog</name><bndbox><xmin>{}</xmin><ymin>{}</ymin>"
    box += "<xmax>100</xmax><ymax>60</ymax></bndbox></object>"
    source = "<source><database>The VOC2007 Database</database></source>"
    for text in (box.format(20, 20) + box.format(100, 60), source + box.format(21, 21)):
        write(tmp_path / "a.xml", voc_xml([], PICTURE.size).replace("</annotation>", text + "</annotation>"))
        assert truths(tmp_path) == {"a.png": DOG}
    assert "no area" in caplog.text and caplog.text.count("counted from 1") == 1


def test_splits_that_were_not_downloaded(tmp_path, caplog):
    write(tmp_path / "coco/val2017/a.png", PICTURE)
    write(tmp_path / "coco/annotations/instances_train2017.json", coco(["b.png", "c.png"]))
    validation = write(tmp_path / "coco/annotations/instances_val2017.json", coco(["a.png"]))
    assert truths(tmp_path / "coco", "eval") == {"val2017/a.png": DOG} and "train split" in caplog.text
    visgeo("check", "object-detection-vl", "-a", {"source": tmp_path / "coco"})
    with pytest.raises(ValueError, match="No file 'b.png'"):
        truths(tmp_path / "coco", "eval", dataset_split="train")
    truths(validation, "eval")
    assert "only a fifth" in caplog.text and "evaluate_on" in caplog.text

    write(tmp_path / "yolo/test-dev2017.txt", "./images/test2017/z.jpg\n")
    assert list(truths(yolo(tmp_path / "yolo", test="test-dev2017.txt"), "eval")) == ["images/val/val.png"]


def test_a_fault_in_train_stops_only_training(tmp_path):
    yolo(tmp_path)
    write(tmp_path / "labels/train/train.txt", "0 nonsense")
    assert truths(tmp_path, "eval") == {"images/val/val.png": DOG}
    with pytest.raises(ValueError, match="train.txt:1"):
        truths(tmp_path, "train")
    assert "1 error(s)" in visgeo("check", "object-detection-vl", "-a", {"source": tmp_path}, status=1)


def test_a_set_of_negatives(tmp_path):
    write(tmp_path / "a.png", PICTURE)
    path = write(tmp_path / "boxes.json", coco(["a.png"]) | {"annotations": [], "categories": []})
    (example,) = examples(source=path, labels=["dog"], evaluate_on="all")
    assert example.truth == [] and '["dog"]' in example.question.text
    with pytest.raises(ValueError, match="in labels"):
        truths(path)
    assert truths(write(path, coco(["a.png"])), labels=["cat"]) == {"a.png": []}


def test_the_configs_of_a_downloaded_dataset_are_never_merged(tmp_path):
    for name, count in (("full", 3), ("mini", 1)):
        row = {"image": {"bytes": save_bytes(PICTURE, "PNG"), "path": None}, "ground_truth": json.dumps(DOG)}
        write_parquet(tmp_path / f"{name}/test-00000-of-00001.parquet", [row] * count)
    with pytest.raises(ValueError, match="several configs: full, mini.*dataset_config"):
        truths(tmp_path)
    assert len(truths(tmp_path, dataset_config="mini")) == 1
    configs = [{"config_name": "default", "data_files": "full/*"}, {"config_name": "small", "data_dir": "mini"}]
    write(tmp_path / "README.md", f"---\n{yaml.safe_dump({'configs': configs})}---\n")
    assert (len(truths(tmp_path)), len(truths(tmp_path, dataset_config="small"))) == (3, 1)


def png_of_16_bits(values):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    header = struct.pack(">IIBBBBB", values.shape[1], len(values), 16, 2 if values.ndim == 3 else 0, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in values))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("in_colour", [False, True])
def test_a_picture_is_scaled_by_the_bits_that_it_uses(tmp_path, caplog, bits, in_colour):
    values = np.rint(np.array([[0, 0.2, 0.8]]) * (2**bits - 1))
    path = write(tmp_path / "a.png", png_of_16_bits(np.dstack([values] * 3) if in_colour else values))
    assert np.asarray(as_seen(path))[0, :, 1].tolist() == [0, 51, 204]
    write(tmp_path / "a.json", DOG)
    truths(tmp_path, truth_format="xyxy_1000")
    assert (f"only {bits} of its 16 bits" in caplog.text) == (bits < 16)


def test_coco_figures_worked_out_by_hand():
    """Of two dogs, one is found exactly and one at an IoU of 0.62, which passes three of the ten thresholds."""
    truth = coco(["a.png", "b.png"], [0, 0, 100, 100], area=10_000, iscrowd=0)
    truth["annotations"] = [one | {"id": at + 1} for at, one in enumerate(truth["annotations"])]
    found = [
        {"image_id": at, "category_id": 1, "bbox": [0, 0, 100, height], "score": score}
        for at, height, score in ((0, 100, 0.9), (1, 62, 0.8))
    ]
    stats = coco_stats(truth, found)
    assert (stats["AP50"], stats["AP75"], stats["AP"]) == pytest.approx((1, 51 / 101, 0.3 + 0.7 * 51 / 101))

import json
import unicodedata
from collections import defaultdict

import pytest
from PIL import Image, ImageFile

from object_detection_vl import examples
from object_detection_vl.coco_ap import coco_stats
from tests.support import data
from tests.support.commands import figures, vf_eval, visgeo
from tests.support.data import DETECTION_WRITERS, TRUTH, write
from tests.support.saved_runs import save_run

TEXT_FORMATS = [name for name in DETECTION_WRITERS if name != "hf"]


def truths(source, **arguments):
    found = examples(source=source, evaluate_on="all", **arguments)
    return {one.id.rpartition("/")[2].partition(".")[0]: one.truth for one in found}


def names(subset, source, **arguments):
    return [one.id for one in examples(subset, source=source, **arguments)]


def dark_box(example):
    """Where the black of the image as sent lies on the grid."""
    box = example.image.convert("L").point(lambda grey: 255 * (grey < 128)).getbbox()
    return [edge * 1000 / side for edge, side in zip(box, example.image.size * 2, strict=True)]


def test_the_hub_datasets_columns(tmp_path):
    source = data.write_parquet(tmp_path / "data/train-00000-of-00001.parquet", data.elevation_rows(3)).parents[1]
    found = examples(source=source)
    assert len(found) == 3 and found[0].image.size == (640, 224) == tuple(found[0].score_options["image_size"])
    assert found[0].truth[0]["bbox_2d"] == [100, 250, 200, 500] == pytest.approx(dark_box(found[0]), abs=5)
    assert examples("train", source=source).info["source"] == "builtin"
    assert [len(examples(subset, source=source, eval_set_size=0.3)) for subset in ("eval", "train")] == [1, 2]


@pytest.mark.parametrize(
    "truth", ["[{", None, '[{"bbox_2d": [1, 2, 3], "label": "x"}]', '[{"bbox_2d": [1, 2, 3, 4]}]', "[1]"]
)
def test_a_bad_row_stops_the_load(tmp_path, truth):
    rows = data.elevation_rows(2)
    rows[1]["ground_truth"] = truth
    with pytest.raises(ValueError, match="row 1: "):
        examples(source=data.write_parquet(tmp_path / "rows.parquet", rows))


@pytest.mark.parametrize("name", DETECTION_WRITERS)
def test_each_format_gives_the_same_truth_and_runs(tmp_path, name, monkeypatch):
    source = tmp_path / "my data"
    DETECTION_WRITERS[name](source)
    with monkeypatch.context() as patch:
        patch.setattr(ImageFile.ImageFile, "load", None)  # no image is decoded
        assert truths(source) == truths(source, source_format=name) == TRUTH
    assert '["café", "dog"]' in examples(source=source)[0].question.text
    assert truths(source, labels=["CAFÉ"]) == {"a b": TRUTH["a b"][:1], "é": [], "none": []}
    assert len(names("eval", source)) == 1 and len({*names("eval", source), *names("train", source)}) == 3
    assert f"format: {name}" in visgeo("check", "object-detection-vl", "-a", {"source": source})
    folder = vf_eval("object-detection-vl", tmp_path / "run", {"source": source, "evaluate_on": "all"})
    assert figures(folder)[0]["by_label"]["dog"]["misses"] == 2
    visgeo("report", folder, "-o", tmp_path / "page.html")


@pytest.mark.parametrize("resave", data.RESAVED)
@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_files_as_people_save_them(tmp_path, name, resave):
    DETECTION_WRITERS[name](tmp_path)
    for path in [path for path in tmp_path.rglob("*") if path.is_file()]:
        if path.suffix != ".jpg":
            path.write_bytes(data.RESAVED[resave](path.read_text(encoding="utf-8")))
        write(path.with_name(f"._{path.name}"), b"\0\5\x16\7")
        path.rename(path.with_name(unicodedata.normalize("NFD", path.stem) + path.suffix.upper()))
    write(tmp_path / ".DS_Store", b"\0")
    assert truths(tmp_path) == TRUTH


def test_a_dataset_saved_to_disk(tmp_path):
    import datasets

    datasets.DatasetDict(train=data.hf_dataset().select([0, 2]), test=data.hf_dataset().select([1])).save_to_disk(
        tmp_path
    )
    assert truths(tmp_path) == TRUTH and names("eval", tmp_path) == ["test/é"]


@pytest.mark.parametrize("name", ["coco", "yolo"])
def test_roboflows_split_folders_are_kept(tmp_path, name):
    for split, image in zip(("train", "test", "valid"), data.OBJECTS, strict=True):
        if name == "coco":
            write(tmp_path / split / f"{image}.jpg", data.photo())
            write(tmp_path / split / "_annotations.coco.json", data.coco_document([image]))
        else:
            write(tmp_path / split / "images" / f"{image}.jpg", data.photo())
            write(tmp_path / split / "labels" / f"{image}.txt", data.yolo_rows(data.OBJECTS[image]))
            write(
                tmp_path / "data.yaml",
                "train: Old-Name-1/train/images\nval: ..\\valid\\images\ntest: ../test/images\nnames: [café, dog]",
            )
    assert truths(tmp_path) == TRUTH
    found = [
        names(subset, tmp_path, **more)[0].split("/")[0]
        for subset, more in (("train", {}), ("eval", {}), ("eval", {"dataset_split": "val"}))
    ]
    assert found == ["train", "test", "valid"]


def test_yolo_polygons_named_classes_and_one_folder_for_both_splits(tmp_path):
    data.write_yolo(tmp_path)
    write(tmp_path / "data.yaml", "train: images\nval: images\nnames:\n  0: no\n  1: dog\n")
    write(tmp_path / "labels/é.txt", "1 0.25 0.5 0.5 0.25 0.75 0.5 0.5 0.75\n0 0,5 0,5 0,2 0,2 0,9\n")
    assert truths(tmp_path / "data.yaml")["é"] == [*TRUTH["é"], {"bbox_2d": [400, 400, 600, 600], "label": "no"}]
    assert len(names("eval", tmp_path)) == 1 and len(names("train", tmp_path)) == 2


def test_voc_oddities(tmp_path, caplog):
    data.write_voc(tmp_path)
    part = "<part><name>head</name><bndbox><xmin>1</xmin></bndbox></part><difficult>1</difficult>"
    write(
        tmp_path / "Annotations/é.xml",
        data.voc_xml([("dog", (400.8, 100, 1200, 300)), ("dog", (5, 5, 5, 9))], extra=part),
    )
    write(tmp_path / "JPEGImages/unlabelled.jpg", data.photo())
    write(tmp_path / "ImageSets/Main/trainval.txt", "a b\né\nnone\n")
    write(tmp_path / "ImageSets/Main/val.txt", "é\n")
    (example,) = examples(source=tmp_path)
    assert example.truth == [{"bbox_2d": [250.5, 250, 750, 750], "label": "dog", "ignore": True}]
    assert "é.xml:4: a box with no area" in caplog.text and "unlabelled.jpg: the image has no labels" in caplog.text


def test_xml_entities_are_not_expanded(tmp_path):
    data.write_voc(tmp_path)
    secret = write(tmp_path / "secret", "hidden")
    write(
        tmp_path / "Annotations/é.xml",
        f'<!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>' + data.voc_xml([("&x;", (1, 1, 9, 9))]),
    )
    with pytest.raises(ValueError, match="entities are not expanded"):
        truths(tmp_path)


@pytest.mark.parametrize(
    ("item", "truth_format", "ambiguous"),
    [
        ({"bbox_2d": [160, 40, 480, 200]}, "xyxy_pixels", True),
        ({"bbox_2d": [100, 100, 300, 500]}, "xyxy_1000", False),
        ({"bbox_2d": [0.1, 0.1, 0.3, 0.5]}, "xyxy_unit", False),
        ({"bbox": [160, 40, 320, 160]}, "xywh_pixels", True),
        ({"box_2d": [100, 100, 500, 300]}, "yxyx_1000", True),
    ],
)
def test_a_box_convention_is_never_guessed_in_silence(tmp_path, caplog, item, truth_format, ambiguous):
    write(tmp_path / "a.jpg", data.photo())
    write(tmp_path / "a.json", [item | {"label": "café"}])
    assert truths(tmp_path, truth_format=truth_format) == {"a": TRUTH["a b"][:1]}
    if ambiguous:
        with pytest.raises(ValueError, match="truth_format to one of: xyxy_1000.*xywh_pixels"):
            truths(tmp_path)
    else:
        assert truths(tmp_path) == {"a": TRUTH["a b"][:1]} and truth_format in caplog.text


@pytest.mark.parametrize("orientation", range(2, 9))
def test_boxes_follow_exif_rotation(tmp_path, orientation):
    image = Image.new("RGB", (320, 160), "white")
    image.paste("black", (32, 16, 96, 64))
    image.save(tmp_path / "a.jpg", exif=data.exif_with(orientation))
    write(tmp_path / "a.xml", data.voc_xml([("x", (32, 16, 96, 64))], (320, 160)))
    (example,) = examples(source=tmp_path)
    assert example.truth[0]["bbox_2d"] == pytest.approx(dark_box(example), abs=1)

    size = example.image.size
    upright = [edge * side / 1000 for edge, side in zip(dark_box(example), size * 2, strict=True)]
    write(tmp_path / "a.xml", data.voc_xml([("x", upright)], size))
    assert examples(source=tmp_path, truth_frame=None if orientation >= 5 else "upright")[0].truth == example.truth


def test_no_name_reads_outside_the_dataset(tmp_path):
    outside = write(tmp_path / "elsewhere/a b.jpg", data.photo())
    document = data.coco_document(["a b"])
    for name in ("../elsewhere/a b.jpg", str(outside), "..\\elsewhere\\a b.jpg"):
        document["images"][0]["file_name"] = name
        source = write(tmp_path / "set/coco.json", document)
        with pytest.raises(ValueError, match="images_dir"):
            truths(source)
    assert truths(source, images_dir=outside.parent) == {"a b": TRUTH["a b"]}
    (tmp_path / "set/a b.jpg").symlink_to(outside)
    with pytest.raises(ValueError, match="outside the dataset"):
        truths(source)


def test_check_lists_every_problem_with_its_line(tmp_path):
    data.write_yolo(tmp_path)
    labels = write(tmp_path / "labels/é.txt", "7 .5 .5 .1 .1\n0 .5 .5 .1 .1\n0 .5 .5\n0 50 50 10 10\n0 a b c d\n")
    printed = visgeo("check", "object-detection-vl", "-a", {"source": tmp_path}, status=1)
    assert [line.split(": ")[1] for line in printed.splitlines()[:-1]] == [f"{labels}:{line}" for line in (1, 3, 4, 5)]


def test_two_formats_in_one_folder_need_a_choice(tmp_path):
    data.write_coco(tmp_path)
    data.write_jsonl(tmp_path)
    with pytest.raises(ValueError, match="coco, jsonl.*source_format"):
        truths(tmp_path)


def test_stray_yolo_files_never_replace_the_truth(tmp_path, caplog):
    data.write_yolo(tmp_path)
    write(tmp_path / "runs/predict/labels/é.txt", "0 .5 .5 .1 .1")
    assert truths(tmp_path) == TRUTH and "skipped" in caplog.text


def test_each_yolo_folder_has_its_own_classes_and_darknet_lists_are_splits(tmp_path):
    for folder, classes, split in (("x", "cat\ndog", "train"), ("y", "dog\ncat", "valid")):
        write(tmp_path / folder / f"{folder}.jpg", data.photo())
        write(tmp_path / folder / f"{folder}.txt", "0 .5 .5 .1 .1")
        write(tmp_path / folder / "classes.txt", classes)
        write(tmp_path / f"{split}.txt", f"data/{folder}/{folder}.jpg")
    assert [truth[0]["label"] for truth in truths(tmp_path).values()] == ["cat", "dog"]
    assert (names("train", tmp_path), names("eval", tmp_path)) == (["x/x.jpg"], ["y/y.jpg"])


def test_a_missing_image_is_not_replaced_by_its_namesake(tmp_path):
    frames = [f"camera{number}/1" for number in range(12)]
    for name in frames:
        write(tmp_path / f"{name}.jpg", Image.new("L", (8, 8)))
    lines = (
        json.dumps({"image": f"{name}.jpg", "objects": [{"bbox_2d": [1, 1, 500, 500], "label": name}]})
        for name in frames
    )
    write(tmp_path / "data.jsonl", "\n".join(lines))
    assert all(one.id == one.truth[0]["label"] + ".jpg" for one in examples(source=tmp_path, evaluate_on="all"))
    for name in frames[1:]:
        (tmp_path / f"{name}.jpg").unlink()
    with pytest.raises(ValueError, match="jsonl:2: No file 'camera1/1.jpg'"):
        truths(tmp_path)


def test_coco_splits_that_are_unlabelled_or_damaged(tmp_path, caplog):
    for split, name in (("train", "a b"), ("val", "é"), ("test", "none")):
        write(tmp_path / f"{name}.jpg", data.photo())
        write(tmp_path / f"{split}.json", data.coco_document([name]))
    assert names("eval", tmp_path) == ["é.jpg"] and "test split has no box" in caplog.text
    write(tmp_path / "val.json", '{"images": [\n{"id"')
    with pytest.raises(ValueError, match="val.json:2: not valid JSON"):
        truths(tmp_path)


def test_a_turned_box_gives_its_hull_and_fractions_in_coco_are_refused(tmp_path):
    data.write_coco(tmp_path)
    document = data.coco_document(["é"])
    document["annotations"][0] |= {"bbox": [700, 160, 200, 80], "attributes": {"rotation": 90}}
    assert truths(write(tmp_path / "annotations.json", document))["é"][0]["bbox_2d"] == [475, 250, 525, 750]
    document["annotations"][0] |= {"bbox": [0.1, 0.1, 0.4, 0.4], "attributes": {}}
    with pytest.raises(ValueError, match="truth_format"):
        truths(write(tmp_path / "annotations.json", document))


def test_bccd(corpus, caplog):
    found = truths(corpus / "bccd")
    assert (len(found), sum(map(len, found.values()))) == (4, 63) and "(2 in all)" in caplog.text
    assert found["BloodImage_00000"][0] == {"bbox_2d": [406.25, 368.75, 767.1875, 783.3333], "label": "WBC"}


def test_coco_figures(corpus, tmp_path):
    source = corpus / "coco/instances_val2014_100.json"
    document, expected = (json.loads(path.read_text()) for path in (source, corpus / "coco/expected_stats.json"))
    detections = json.loads((corpus / "coco/instances_val2014_fakebbox100_results.json").read_text())
    labels = {category["id"]: category["name"] for category in document["categories"]}
    replies = defaultdict(list)
    for one in detections:
        replies[one["image_id"]].append((labels[one["category_id"]], one["bbox"]))
    images = {image["file_name"]: image for image in document["images"]}
    for name, image in images.items():
        write(tmp_path / name, Image.new("L", (image["width"], image["height"])))
    assert coco_stats(document, detections) == pytest.approx(expected["stats"])

    def answer(example, *_):
        image = images[example.id]
        scale = [1000 / image["width"], 1000 / image["height"]] * 2
        corners = ((label, (x, y, x + w, y + h)) for label, (x, y, w, h) in replies[image["id"]])
        return json.dumps(
            [
                {"bbox_2d": [edge * by for edge, by in zip(box, scale, strict=True)], "label": label}
                for label, box in corners
            ]
        )

    arguments = {"source": source, "images_dir": tmp_path, "evaluate_on": "all"}
    assert sum(one.get("ignore", False) for truth in truths(source, images_dir=tmp_path).values() for one in truth) == 9
    (report,) = figures(save_run(tmp_path / "run", "object-detection-vl", arguments, answer, with_image=False))
    for name in ("AP", "AP50", "AP75", "AR1", "AR100"):
        assert report["coco"][name] == pytest.approx(expected["stats_with_all_scores_1_in_file_order"][name], abs=1e-6)

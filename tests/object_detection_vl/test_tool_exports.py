"""What each annotation tool's format allows beyond plain boxes."""

import base64
import json
import shutil

import numpy as np
import pytest
from faster_coco_eval.core import mask as coco_masks
from PIL import Image

from object_detection_vl import examples
from tests.object_detection_vl.test_ordinary_files import DOG, LABELME, PICTURE, REGION, ROW, coco, ndjson, truths
from tests.support.data import voc_xml, write
from visgeo.images import save_bytes

CAT = [DOG[0] | {"label": "cat"}]
CAT_REGION = REGION | {"rectanglelabels": ["cat"]}
BOX = 'xtl="20" ytl="20" xbr="100" ybr="60"'
DOG_BOX = f'<box label="dog" {BOX}/>'


def read(folder, name, content, pictures=("a.png",)):
    """The truth of a dataset with one annotation file, which is the same whether the file or its folder is named."""
    for picture in pictures:
        write(folder / picture, PICTURE)
    path = write(folder / name, content)
    found = truths(folder)
    assert truths(path) == found
    return found


def dog_pixels():
    pixels = np.zeros((100, 200), np.uint8)
    pixels[20:25, 20:30] = pixels[59, 99] = 1
    return pixels


def runs_of(pixels):
    """The lengths of the runs of 0 and of 1, in turn."""
    changes = np.flatnonzero(np.diff([0, *pixels.ravel().tolist()]))
    return np.diff([0, *changes, pixels.size]).tolist()


# CVAT


def cvat(*elements, meta=""):
    return f"<annotations><version>1.1</version><meta>{meta}</meta>{''.join(elements)}</annotations>"


def image(shapes, name="a.png", more=""):
    return f'<image name="{name}" width="200" height="100" {more}>{shapes}</image>'


def track(*frames, label="dog"):
    """The last of `frames` ends the track."""
    boxes = [f'<box frame="{frame}" outside="{int(frame == frames[-1])}" {BOX}/>' for frame in frames]
    return f'<track label="{label}">{"".join(boxes)}</track>'


def cvat_mask(pixels):
    return f'<mask label="dog" rle="{str(runs_of(pixels))[1:-1]}" left="10" top="5" width="190" height="95"/>'


CVAT_DOGS = {
    "mask with a margin": cvat_mask(dog_pixels()[5:, 10:]),
    "ellipse on its side": '<ellipse label="dog" cx="60" cy="40" rx="20" ry="40" rotation="90"/>',
    "cuboid": '<cuboid label="dog" xtl1="20" ytl1="30" xbl1="20" ybl1="60" xtr1="80" ytr1="30" xbr1="80" ybr1="60" '
    'xtl2="40" ytl2="20" xbl2="40" ybl2="50" xtr2="100" ytr2="20" xbr2="100" ybr2="50"/>',
    "parts": '<polygon label="dog" points="20,20;40,20;30,50" group_id="3"/>'
    '<box label="dog" xtl="70" ytl="30" xbr="100" ybr="60" group_id="3"/>',
    "outside": DOG_BOX + '<box label="cat" outside="1" xtl="1" ytl="1" xbr="9" ybr="9"/><!-- a note -->',
}


@pytest.mark.parametrize("kind", CVAT_DOGS)
def test_cvat_shapes(tmp_path, kind):
    assert read(tmp_path, "annotations.xml", cvat(image(CVAT_DOGS[kind]))) == {"a.png": DOG}


def test_a_turned_round_ellipse_keeps_its_box(tmp_path):
    circle = '<ellipse label="dog" cx="60" cy="40" rx="20" ry="20" rotation="45"/>'
    assert read(tmp_path, "annotations.xml", cvat(image(circle)))["a.png"][0]["bbox_2d"] == [200, 200, 400, 600]


@pytest.mark.parametrize(
    ("tag", "first", "second"),
    [
        ("polygon", 'label="dog" group_id="1"', 'label="cat" group_id="1"'),
        ("polygon", 'label="dog" group_id="1"', 'label="dog" group_id="2"'),
        ("polygon", 'label="dog" group_id="0"', 'label="dog" group_id="0"'),
        ("box", 'label="dog" group_id="1"', 'label="dog" group_id="1"'),
    ],
)
def test_cvat_shapes_that_are_not_one_object(tmp_path, caplog, tag, first, second):
    shapes = f'<{tag} {first} {BOX} points="20,20;100,60;20,60"/>'
    shapes += f'<{tag} {second} xtl="0" ytl="0" xbr="10" ybr="10" points="0,0;10,10;0,10"/>'
    truth = read(tmp_path, "annotations.xml", cvat(image(shapes)))["a.png"]
    assert [one["bbox_2d"] for one in truth] == [DOG[0]["bbox_2d"], [0, 0, 50, 100]]
    assert ("count as separate objects" in caplog.text) == (tag == "box")


@pytest.mark.parametrize(
    ("shape", "warning"),
    [
        ('<skeleton label="cat"><points label="nose" points="5,5"/></skeleton>', "no area"),
        ('<polyline label="cat" points="1,1;9,9"/>', "no area"),
        (cvat_mask(np.zeros((95, 190), int)), "no area"),
        ('<spline label="cat"/>', "not read"),
        (f'<box label="" {BOX}/>', "no label"),
    ],
)
def test_cvat_shapes_that_are_skipped(tmp_path, caplog, shape, warning):
    assert read(tmp_path, "annotations.xml", cvat(image(DOG_BOX + shape))) == {"a.png": DOG}
    assert warning in caplog.text


def test_a_cvat_mask_that_does_not_fill_its_frame(tmp_path, caplog):
    mask = '<mask label="dog" rle="1, 2" left="20" top="20" width="80" height="40"/>'
    assert read(tmp_path, "annotations.xml", cvat(image(mask))) == {"a.png": DOG}
    assert "does not fill" in caplog.text


def test_cvat_names_frames_without_their_suffix(tmp_path):
    pictures = ["images/frame_000000.PNG"]
    assert read(tmp_path, "annotations.xml", cvat(image(DOG_BOX, "frame_000000")), pictures) == {pictures[0]: DOG}
    write(tmp_path / "images/frame_000000.jpg", PICTURE)
    with pytest.raises(ValueError, match="could be"):
        truths(tmp_path)


def test_cvat_subsets_have_pictures_of_one_name(tmp_path):
    day = image(DOG_BOX, "frame_000000", 'subset="day"')
    night = image(DOG_BOX.replace("dog", "cat"), "frame_000000", 'subset="night"')
    pictures = ["images/day/frame_000000.PNG", "images/night/frame_000000.PNG"]
    assert read(tmp_path, "annotations.xml", cvat(day, night), pictures) == {pictures[0]: DOG, pictures[1]: CAT}
    (tmp_path / pictures[0]).unlink()
    with pytest.raises(ValueError, match="is in the folder 'day'"):
        truths(tmp_path)


def test_cvat_tracks(tmp_path):
    frames = [f"images/frame_{frame:06}.PNG" for frame in (0, 2, 4, 6, 8)]
    job = "<job><start_frame>0</start_frame><stop_frame>6</stop_frame></job>"
    found = read(tmp_path, "annotations.xml", cvat(track(0, 2, 4), track(2, 4, label="cat"), meta=job), frames)
    assert found == {frames[0]: DOG, frames[1]: DOG + CAT, frames[2]: [], frames[3]: []}


def test_frames_that_a_cvat_task_steps_over_are_not_empty_pictures(tmp_path):
    frames = [f"images/frame_{frame:06}.PNG" for frame in range(7)]
    meta = "<task><start_frame>1</start_frame><stop_frame>5</stop_frame><frame_filter>step=2</frame_filter></task>"
    found = read(tmp_path, "annotations.xml", cvat(track(1, 3), meta=meta), frames)
    assert found == {frames[1]: DOG, frames[3]: [], frames[5]: []}


def test_a_cvat_skeleton_may_have_a_track_for_each_point(tmp_path, caplog):
    nose = '<track label="nose"><points frame="0" points="5,5"/></track>'
    skeleton = f'<track label="cat"><skeleton frame="0"/>{nose}</track>'
    found = read(tmp_path, "annotations.xml", cvat(track(0, 1), skeleton), ["frame_000000.PNG"])
    assert found == {"frame_000000.PNG": DOG} and "no area" in caplog.text


def test_each_cvat_video_has_its_own_frames(tmp_path):
    for label in ("cat", "dog"):
        write(tmp_path / label / "images/frame_000000.PNG", PICTURE)
        write(tmp_path / label / "annotations.xml", cvat(track(0, 1, label=label)))
    assert truths(tmp_path) == {"cat/images/frame_000000.PNG": CAT, "dog/images/frame_000000.PNG": DOG}


@pytest.mark.parametrize(
    ("content", "picture", "error"),
    [
        (cvat(track(0, 5)), "frame_000001.png", "lacks the frames between 0 and 5"),
        (cvat(track(0, 1)), "frame_000001.png", "no picture frame_000000"),
        (cvat(track(0, 1)), "a.png", "only number their frames"),
        (cvat(track(0, 1), meta="<task/><task/>"), "frame_000000.png", "several tasks"),
        (cvat(), "a.png", "either images or tracks"),
    ],
)
def test_cvat_tracks_that_cannot_be_placed(tmp_path, content, picture, error):
    with pytest.raises(ValueError, match=error):
        read(tmp_path, "annotations.xml", content, [picture])


# Label Studio


def task(*values, data=None, **more):
    results = []
    for value in values:
        outer = {key: value[key] for key in ("id", "to_name", "item_index") if key in value}
        results.append({"from_name": "label", "original_width": 200, "original_height": 100, "value": value} | outer)
    return {"data": data or {"image": "/data/upload/1/0a1b2c3d-a.png"}, "annotations": [{"result": results} | more]}


def row(*regions, **more):
    return {"image": "/data/upload/1/0a1b2c3d-a.png", "label": list(regions), "annotation_id": 1} | more


def brush(pixels):
    """A red mask. Rows without paint are runs of one value, and the others list every value."""
    rgba = np.dstack([np.full_like(pixels, 200), pixels * 0, pixels * 0, pixels * 255])
    bits = f"{rgba.size:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    for line in rgba:
        if line[:, 3].any():
            bits += f"011{line.size - 1:016b}" + "".join(f"{value:08b}" for value in line.ravel())
        else:
            bits += f"111{line.size - 1:016b}{0:08b}"
    return {"format": "rle", "rle": np.packbits(list(map(int, bits))).tolist(), "brushlabels": ["dog"]}


RECTANGLE = {"x": 10, "y": 20, "width": 40, "height": 40}
ELLIPSE = {"x": 30, "y": 40, "ellipselabels": ["dog"]}
EARLY, LATE = "2024-01-01T10:00:00Z", "2024-01-01T10:00:00.5Z"
LABEL_STUDIO_DOGS = {
    "brush": [task(brush(dog_pixels()))],
    "brush in JSON-MIN": [row(brush(dog_pixels()))],
    "ellipse": [task(ELLIPSE | {"radiusX": 20, "radiusY": 20})],
    "ellipse on its side": [task(ELLIPSE | {"radiusX": 10, "radiusY": 40, "rotation": 90})],
    "turned, with no stated size": [row(REGION | {"x": 50, "width": 20, "height": 80, "rotation": 90})],
    "labels with the shape": [task(RECTANGLE | {"id": "r"}, RECTANGLE | {"id": "r", "labels": ["dog"]})],
    "labels without the shape": [task(RECTANGLE | {"id": "r"}, {"id": "r", "labels": ["dog"]})],
    "labels in JSON-MIN": [row(RECTANGLE, names=[RECTANGLE | {"labels": ["dog"]}])],
    "a choice for the region": [task(REGION | {"id": "r"}, RECTANGLE | {"id": "r", "choices": ["big"]})],
    "a repeated task": [task(CAT_REGION), task(REGION)],
    "a repeated row": [row(CAT_REGION), row(REGION, annotation_id=2)],
    "the newest row first": [row(REGION, created_at=LATE), row(CAT_REGION, created_at=EARLY)],
    "a second upload": [row(CAT_REGION), row(REGION, image="/data/upload/1/ffffffff-a.png")],
    "ground truth": [task(REGION, ground_truth=True), task(CAT_REGION)],
    "a cancelled repeat": [task(REGION), task(was_cancelled=True)],
    "a row that nobody annotated": [row(REGION), row(annotation_id=None)],
    "predictions": [task(REGION) | {"predictions": task(CAT_REGION)["annotations"]}],
    "completions": [{"data": {"image": "a.png"}, "completions": task(REGION)["annotations"]}],
    "a task alone": task(REGION),
    "an annotation with its task": task(REGION)["annotations"][0] | {"task": {"data": {"image": "a.png"}}},
    "a key of LabelMe": [task(REGION, data={"imagePath": "a.png"})],
    "a thumbnail first": [task(REGION, data={"thumbnail": "b.png", "image": "a.png"})],
    "the key of the target": [task(REGION | {"to_name": "scan"}, data={"image": "b.png", "scan": "a.png"})],
    "a renamed file": [task(REGION, data={"image": "s3://bucket/93ab.png", "file_name": "a.png"})],
    "a signed address": [task(REGION, data={"url": "https://example.org/a.png?signature=b.png"})],
    "an upload in a cloud": [row(REGION, image="/storage-data/uploaded/?filepath=upload/1/0a1b2c3d-a.png")],
    "only the upload's name": [task(REGION, data={"image": "/files/17"}) | {"file_upload": "0a1b2c3d-a.png"}],
    "no suffix": [task(REGION, data={"image": "a"})],
}


@pytest.mark.parametrize("kind", LABEL_STUDIO_DOGS)
def test_label_studio(tmp_path, caplog, kind):
    assert read(tmp_path, "project.json", LABEL_STUDIO_DOGS[kind], ["a.png", "b.png"]) == {"a.png": DOG}
    assert "a shape" not in caplog.text


@pytest.mark.parametrize(
    ("shape", "warning"),
    [
        (RECTANGLE | {"x": 0}, "no label"),
        (REGION | {"x": 0, "rectanglelabels": []}, "no label"),
        ({"x": 5, "y": 5, "width": 0.4, "keypointlabels": ["nose"]}, "no area"),
        (brush(dog_pixels() * 0), "no area"),
        ({"sequence": [RECTANGLE], "labels": ["cat"]}, "not read"),
    ],
)
def test_label_studio_shapes_that_are_skipped(tmp_path, caplog, shape, warning):
    assert read(tmp_path, "project.json", [task(REGION, shape)]) == {"a.png": DOG}
    assert warning in caplog.text


def test_a_label_studio_task_of_several_pictures(tmp_path):
    pictures = ["a.png", "b.png", "c.png"]
    listed = task(REGION | {"item_index": 1}, CAT_REGION | {"item_index": 0}, data={"pages": pictures})
    assert read(tmp_path, "project.json", [listed], pictures) == {"a.png": CAT, "b.png": DOG, "c.png": []}
    pair = task(
        REGION | {"to_name": "left"}, CAT_REGION | {"to_name": "right"}, data={"left": "a.png", "right": "b.png"}
    )
    assert read(tmp_path, "project.json", [pair]) == {"a.png": DOG, "b.png": CAT}


def test_an_upload_finds_the_file_that_it_was_made_from(tmp_path):
    upload = task(REGION, data={"image": "/data/upload/1/0a1b2c3d-my_dog_2.png"})
    assert read(tmp_path, "project.json", [upload], ["my dog (2).png"]) == {"my dog (2).png": DOG}


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (task(RECTANGLE), "No shape has a label"),
        ({"data": {"image": "a.png"}, "predictions": task(REGION)["annotations"]}, "Predictions and drafts don't"),
        (task(brush(dog_pixels()[1:])), "mask is damaged"),
        (task(brush(dog_pixels()) | {"rle": brush(dog_pixels())["rle"][:-9]}), "mask is damaged"),
        (row(REGION, image=["a.png", "b.png"]), "on which picture"),
        (task(REGION | {"to_name": "one"}, CAT_REGION | {"to_name": "two"}), "drawn on one and two"),
    ],
)
def test_label_studio_errors(tmp_path, content, error):
    with pytest.raises(ValueError, match=error):
        read(tmp_path, "project.json", [content])


def test_a_label_studio_file_that_opens_wrongly_is_named(tmp_path):
    with pytest.raises(ValueError, match="project.json:1: not valid JSON"):
        read(tmp_path, "project.json", f"// exported\n{json.dumps([row(REGION)])}")


# LabelMe


def shape(kind, points, **more):
    return {"label": "dog", "shape_type": kind, "points": points} | more


@pytest.mark.parametrize(
    ("label", "warning"), [("__ignore__", "no class"), ("_background_", "no class"), ("", "no label")]
)
def test_labelme_shapes_of_no_class(tmp_path, caplog, label, warning):
    other = shape("polygon", [[0, 0], [9, 0], [9, 9]], label=label)
    assert read(tmp_path, "a.json", {"shapes": [other, *LABELME["shapes"]]}) == {"a.png": DOG}
    assert warning in caplog.text and '["dog"]' in examples(source=tmp_path)[0].question.text


def test_a_labelme_mask_is_the_box_around_its_pixels(tmp_path):
    encoded = base64.b64encode(save_bytes(Image.fromarray(dog_pixels()[5:, 10:]), "PNG")).decode()
    mask = shape("mask", [[10, 5], [199, 99]], mask=encoded)
    assert read(tmp_path, "a.json", {"shapes": [mask]}) == {"a.png": DOG}
    with pytest.raises(ValueError, match=r"shapes\[0\]: The mask is damaged"):
        read(tmp_path, "a.json", {"shapes": [mask | {"mask": encoded[:40]}]})


@pytest.mark.parametrize("source", ["labels", "labels/a.json"])
def test_labelme_files_apart_from_their_pictures_are_told_the_way_out(tmp_path, source):
    write(tmp_path / "images/a.png", PICTURE)
    write(tmp_path / "labels/a.json", LABELME | {"imagePath": "../images/a.png"})
    with pytest.raises(ValueError, match="a.json: No label file has its image.*holds both.*images_dir"):
        truths(tmp_path / source)
    assert truths(tmp_path) == {"images/a.png": DOG}
    assert truths(tmp_path / source, images_dir=tmp_path / "images") == {"a.png": DOG}


def test_labelme_parts_may_be_of_any_kind(tmp_path):
    parts = [shape("circle", [[30, 30], [30, 40]], group_id=0), shape("rectangle", [[90, 50], [100, 60]], group_id=0)]
    parts[1]["label"] = " Dog"
    assert read(tmp_path, "a.json", {"shapes": parts}) == {"a.png": DOG}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("drawn/a.json", LABELME | {"imagePath": "..\\night\\a.png"}),
        (
            "drawn/a.xml",
            voc_xml([("dog", (20, 20, 100, 60))], PICTURE.size).replace(
                "<size>", "<path>C:\\night\\a.png</path><size>"
            ),
        ),
    ],
)
def test_a_written_path_tells_pictures_of_one_name_apart(tmp_path, name, content):
    for folder in ("day", "night"):
        write(tmp_path / folder / "a.png", PICTURE)
    write(tmp_path / name, content)
    assert truths(tmp_path) == {"night/a.png": DOG}


# COCO


def tags(names):
    return coco(names) | {"annotations": [{"id": 1, "image_id": 0, "category_id": 2}]}


def packed(pixels):
    encoded = coco_masks.encode(np.asfortranarray(pixels))
    return {"size": list(pixels.shape), "counts": encoded["counts"].decode()}


def test_coco_tags_beside_the_boxes(tmp_path, caplog):
    write(tmp_path / "images/train/a.png", PICTURE)
    labels = write(tmp_path / "annotations/labels_train.json", tags(["a.png"]))
    write(tmp_path / "annotations/instances_train.json", coco(["a.png"]))
    assert truths(tmp_path) == {"images/train/a.png": DOG} and "labels_train.json: the file holds tags" in caplog.text
    with pytest.raises(ValueError, match="tags or captions.*Name the file that has the boxes"):
        truths(labels)
    (tmp_path / "annotations/instances_train.json").replace(labels)
    assert truths(tmp_path) == {"images/train/a.png": DOG}


def test_coco_tags_beside_another_format(tmp_path):
    write(tmp_path / "labels_train.json", tags(["a.png"]))
    assert read(tmp_path, "a.json", LABELME) == {"a.png": DOG}


@pytest.mark.parametrize("bbox", [None, [], [0, 0, 0, 0]])
@pytest.mark.parametrize(
    "segmentation",
    [
        [[20, 20, 40, 20, 30, 50], [70, 30, 100, 60, 80, 60]],
        [20, 20, 100, 30, 50, 60],
        {"size": [100, 200], "counts": runs_of(dog_pixels().T)},
        packed(dog_pixels()),
    ],
)
def test_a_coco_segmentation_stands_in_for_a_missing_box(tmp_path, bbox, segmentation):
    assert read(tmp_path, "boxes.json", coco(["a.png"], bbox, segmentation=segmentation)) == {"a.png": DOG}


@pytest.mark.parametrize(
    ("entry", "warning"),
    [
        ({"category_id": None, "bbox": [1, 1, 9, 9]}, "no label"),
        ({"category_id": 2}, "no area"),
        ({"category_id": 2, "bbox": [], "keypoints": [5, 5, 2]}, "no area"),
        ({"category_id": 3, "bbox": [1, 1, 9, 9]}, "no class"),
    ],
)
def test_coco_annotations_that_are_skipped(tmp_path, caplog, entry, warning):
    document = coco(["a.png"])
    document["annotations"].append({"image_id": 0} | entry)
    document["categories"].append({"id": 3, "name": "_background_"})
    assert read(tmp_path, "boxes.json", document) == {"a.png": DOG} and warning in caplog.text


@pytest.mark.parametrize(
    ("more", "error"),
    [
        ({"box": [20, 20, 80, 40]}, "not four numbers"),
        ({"segmentation": [[1, 2, 3]]}, "x and y in turn"),
        ({"segmentation": {"size": [100, 200], "counts": [5, 5]}}, "mask is damaged"),
    ],
)
def test_damaged_coco_shapes_are_errors(tmp_path, more, error):
    with pytest.raises(ValueError, match=error):
        read(tmp_path, "boxes.json", coco(["a.png"], None, **more))


def test_the_masks_that_cvat_calls_crowds_are_warned_of(tmp_path, caplog):
    document = coco(["a.png"], iscrowd=1, segmentation=packed(dog_pixels()), attributes={"occluded": False})
    assert read(tmp_path, "boxes.json", document) == {"a.png": [DOG[0] | {"ignore": True}]}
    assert "CVAT marks every mask" in caplog.text


@pytest.mark.parametrize(
    "names",
    [
        {"file_name": "night/a"},
        {"file_name": "a.png", "path": "/datasets/night/a.png"},
        {"file_name": "COCO_val2014_a.png", "coco_url": "http://example.org/night/a.png"},
        {"flickr_url": "http://example.org/night/a.png?size=large"},
        {"file_name": "/data/local-files/?d=night%2Fa.png"},
    ],
)
def test_the_fields_that_name_a_coco_picture(tmp_path, names):
    document = coco(["a.png"]) | {"images": [{"id": 0} | names]}
    assert read(tmp_path, "boxes.json", document, ["day/a.png", "night/a.png"]) == {"night/a.png": DOG}


def test_only_label_studios_coco_has_upload_prefixes(tmp_path):
    document = coco(["images/20240101-a.png"])
    with pytest.raises(ValueError, match="No file"):
        read(tmp_path, "result.json", document)
    assert read(tmp_path, "result.json", document | {"info": {"contributor": "Label Studio"}}) == {"a.png": DOG}


# VOC and the rest


def test_voc_objects_of_several_boxes_and_parts(tmp_path, caplog):
    second = "<bndbox><xmin>0</xmin><ymin>0</ymin><xmax>10</xmax><ymax>10</ymax></bndbox>"
    text = voc_xml([("dog", (20, 20, 100, 60))], PICTURE.size, f"{second}<part><name>head</name></part>")
    found = read(tmp_path, "renamed.xml", text.replace("<size>", "<filename>a</filename><size>"))
    assert found == {"a.png": [{"bbox_2d": [0, 0, 50, 100], "label": "dog"}, *DOG]}
    assert "the parts of an object" in caplog.text


def test_other_rows_of_ultralytics_are_warned_of(tmp_path, caplog):
    content = ndjson(boxes=[[0, 0.3, 0.4, 0.4, 0.4]], segments=[[0, 0, 0, 0.1, 0, 0.1, 0.1]])
    assert read(tmp_path, "set.ndjson", content) == {"a.png": DOG} and "'segments' is skipped" in caplog.text


def test_a_record_without_objects_is_warned_of(tmp_path, caplog):
    lines = '{"image": "a.png", "objects": [{"bbox_2d": [100, 200, 500, 600], "label": "dog"}]}\n'
    lines += '{"image": "b.png", "bbox": "1 2 3 4"}\n'
    assert read(tmp_path, "data.jsonl", lines, ["a.png", "b.png"]) == {"a.png": DOG}
    assert "data.jsonl:2: the record lists no objects" in caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", coco(["a.png"])),
        ("a.json", [task(REGION)]),
        ("a.json", [DOG[0] | {"original_width": 200}]),
        ("a.xml", cvat(image(DOG_BOX))),
        ("annotations.xml", f"<!-- {'licence ' * 400} -->" + cvat(image(DOG_BOX))),
        ("annotations/person_keypoints_default.json", coco(["a.png"], keypoints=[30, 30, 2])),
    ],
    ids=["coco", "label studio", "sidecar", "cvat", "a long comment", "key points"],
)
def test_a_file_and_its_folder_are_recognised_alike(tmp_path, name, content):
    assert read(tmp_path, name, content) == {"a.png": DOG}


@pytest.mark.parametrize("name", ["_darknet.labels", "obj.data", "train.txt", "a.txt"])
def test_any_file_of_a_darknet_dataset_may_be_named(tmp_path, name):
    files = {"_darknet.labels": "dog\n", "obj.data": "classes = 1\n", "train.txt": "data/a.png\n", "a.txt": ROW}
    for file, content in files.items():
        write(tmp_path / file, content)
    assert read(tmp_path, name, files[name]) == {"a.png": DOG}


def test_a_file_may_be_named_beside_zipped_pictures(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write(tmp_path / "loose/a.png", PICTURE)
    shutil.make_archive(tmp_path / "set/images", "zip", tmp_path / "loose")
    assert read(tmp_path / "set", "annotations/boxes.json", coco(["a.png"]), []) == {"images/a.png": DOG}


def test_an_outline_does_not_join_two_boxes_of_its_group(tmp_path, caplog):
    shapes = [f'<box label="dog" {box} group_id="1"/>' for box in (BOX, 'xtl="150" ytl="20" xbr="190" ybr="60"')]
    shapes.append('<polygon label="dog" points="30,30;40,30;30,50" group_id="1"/>')
    (truth,) = read(tmp_path, "a.xml", cvat(image("".join(shapes)))).values()
    assert len(truth) == 3 and "separate objects" in caplog.text


@pytest.mark.parametrize("label", ["__ignore__", ""])
def test_voc_objects_of_no_class_are_skipped(tmp_path, caplog, label):
    box = "<bndbox><xmin>20</xmin><ymin>20</ymin><xmax>100</xmax><ymax>60</ymax></bndbox>"
    objects = "".join(f"<object><name>{name}</name>{box}</object>" for name in ("dog", label))
    assert list(read(tmp_path, "a.xml", f"<annotation>{objects}</annotation>").values()) == [DOG]
    assert "skipped" in caplog.text


def test_a_yolo_class_may_be_no_class(tmp_path, caplog):
    write(tmp_path / "a.png", PICTURE)
    write(tmp_path / "classes.txt", "__ignore__\ndog\n")
    write(tmp_path / "a.txt", "0 0.5 0.5 0.1 0.1\n1 0.3 0.4 0.4 0.4\n")
    assert list(truths(tmp_path).values()) == [DOG] and "__ignore__ is no class" in caplog.text


def test_a_file_in_a_subfolder_of_annotations_finds_the_pictures(tmp_path, caplog):
    document = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [20, 20, 80, 40]}],
        "categories": [{"id": 1, "name": "dog"}],
    }
    write(tmp_path / "annotations/v2/person_keypoints_x.json", json.dumps(document))
    assert list(read(tmp_path, "annotations/v2/x.json", json.dumps(document), ["images/a.png"]).values()) == [DOG]
    assert "key points is skipped" in caplog.text

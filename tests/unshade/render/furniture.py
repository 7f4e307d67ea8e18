"""A furniture library of one red block with a glass pane in it."""

from itertools import product

SIDES = ["1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4"]
CATALOGUE = {"name": "Table", "category": "Living room", "model": "/table/table.obj"}
CATALOGUE |= {"width": 120, "depth": 50, "height": 70, "elevation": 10}


def library(folder):
    (folder / "table").mkdir(parents=True)
    corners = [f"v {x} {y} {z}" for x, y, z in product((0, 1), repeat=3)]
    faces = ["usemtl red", *(f"f {side}" for side in SIDES), "usemtl pane", "f 1 2 8 7"]
    (folder / "table/table.obj").write_text("\n".join(["mtllib table.mtl", *corners, *faces]))
    (folder / "table/table.mtl").write_text("newmtl red\nKd 0.8 0.1 0.1\nnewmtl pane\nKd 1 1 1\nd 0.2\n")
    lines = [f"{key}#1={value}" for key, value in CATALOGUE.items()]
    (folder / "PluginFurnitureCatalog.properties").write_text("\n".join(lines))
    return folder

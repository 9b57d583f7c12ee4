import pytest

from statewalk import StatewalkError, cheapest_product, check_products, load_features

CAMERA = """
imports
    "fish-eye"
features
    Camera {cost 5}
        optional
            Flash {cost 2}
            "fish-eye".Lens
constraints
    Flash => !"fish-eye".Lens
"""
PHONE = """
imports
    parts.camera as front
    parts.camera
    never_placed
features
    Phone
        mandatory
            front.Camera {note 'selfies'}
        optional
            parts.camera.Camera
constraints
    parts.camera.Camera => front.Flash
"""


@pytest.fixture
def phone(tmp_path):
    def with_files(**changed):
        files = {"phone": PHONE, "parts/camera": CAMERA, "parts/fish-eye": "features\n Lens"}
        (tmp_path / "model/parts").mkdir(parents=True, exist_ok=True)
        for name, text in (files | changed).items():
            (tmp_path / f"model/{name}.uvl").write_text(text)
        return tmp_path / "model/phone.uvl"

    return with_files


def test_each_import_brings_its_tree_constraints_and_attributes(phone):
    assert load_features(phone()).features[:4] == (
        "Phone",
        "front.Camera",
        "front.Flash",
        "front.fish-eye.Lens",
    )
    assert check_products(phone()).products == 3 + 3
    assert cheapest_product(phone(), including=["parts.camera.Camera"]).cost == 5 + 2 + 5


def test_an_imported_rule_is_placed_where_its_file_enters_the_tree(phone):
    product = ["Phone", "front.Camera", "front.Flash", "front.fish-eye.Lens"]
    assert [each.line for each in check_products(phone(), product=product).broken] == [9]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"phone": PHONE.replace("front.Cam", "frnt.Cam")}, "(?s):9: no import is .*'front'"),
        ({"phone": PHONE.replace("front.Camera", "front.Flash")}, ":9: 'Flash' is not the root"),
        ({"phone": PHONE.replace("camera as", "lens as")}, ":3: there is no file .*lens.uvl"),
        ({"phone": PHONE.replace("never_placed", "x as front")}, ":5: two imports"),
        ({"phone": PHONE.replace("note 'selfies'", "cost 6")}, ":9: .* cost already, at .*a.uvl:5"),
        ({"phone": PHONE.replace("parts.camera.Camera\n", "front.Camera\n")}, ":11: .* on line 9"),
        ({"phone": PHONE + "    never_placed.X"}, "(?s):14: .*Name the root of 'never_placed'"),
        ({"parts/camera": CAMERA + "    Flash => Phone"}, "camera.uvl:11: there is no feature"),
        ({"parts/fish-eye": "imports\n camera\nfeatures\n camera.Camera"}, "go in a circle"),
        (
            {"phone": PHONE.replace("parts.camera as", '"..".other as'), "../other": CAMERA},
            ":3: .* outside the model's folder",
        ),
    ],
)
def test_a_wrong_import_is_named(phone, changed, message):
    with pytest.raises(StatewalkError, match=message):
        load_features(phone(**changed))


def test_a_link_may_not_lead_out_of_the_folder(phone):
    model = phone(phone=PHONE.replace("parts.camera as", "link as"), **{"../other": CAMERA})
    model.with_name("link.uvl").symlink_to(model.parent.parent / "other.uvl")
    with pytest.raises(StatewalkError, match="outside the model's folder"):
        load_features(model)


def test_imports_that_multiply_are_refused(phone, monkeypatch):
    monkeypatch.setattr("statewalk.analyses.products.formats.uvl_imports.MAX_IMPORTS", 100)
    twice = "imports\n f{0} as a\n f{0} as b\nfeatures\n R\n  optional\n   a.R\n   b.R"
    files = {f"f{level}": twice.format(level + 1) for level in range(30)}
    with pytest.raises(StatewalkError, match="past the limit"):
        load_features(phone(phone=twice.format(0), f30="features\n R", **files))

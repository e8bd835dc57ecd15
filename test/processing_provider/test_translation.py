"""The toolbox in Chinese, through the real qgis_process."""

import json
import re

import pytest

from ...processing_provider.translation import FOLDER, read_translations
from ...scripts import translations
from ...scripts.profile import Profile

CHINESE = FOLDER / "faultgrid_zh.ts"
HAN = re.compile(r"[\u4e00-\u9fff]")


def test_no_text_is_missing_and_none_is_left_over():
    known = read_translations(CHINESE)
    assert [text for text in translations.english() if text not in known] == []
    assert CHINESE.read_text(encoding="utf-8") == translations.render("zh", known), "Run `make translations`."


def test_names_that_a_user_must_type_are_kept():
    typed = re.compile(r'FAULTAGE_\w+|(?<=")[a-z_]+(?=")|(?<= )\.[a-z]{2,4}\b|\b[a-z]+_[a-z_]+\b')
    pairs = read_translations(CHINESE).items()
    assert [(word, text) for text, chinese in pairs for word in typed.findall(text) if word not in chinese] == []


def test_models_share_the_tools_folders(provider):
    folders = {(tool.groupId(), tool.group()) for tool in provider.algorithms()}
    assert len(folders) == len({title for _, title in folders})


@pytest.fixture(scope="module")
def chinese_qgis(tmp_path_factory):
    profile = Profile.with_checkout(tmp_path_factory.mktemp("chinese"))
    for settings in profile.folder.rglob("QGIS*.ini"):
        with settings.open("a", encoding="utf-8") as file:
            file.write("\n[locale]\noverrideFlag=true\nuserLocale=zh-Hans\n")
    return profile


@pytest.mark.parametrize("tool", ["contourstodem", "Contours to DED"])
def test_a_chinese_qgis_shows_chinese_under_the_same_ids(chinese_qgis, tool):
    shown = json.loads(chinese_qgis.command("help", f"faultgrid:{tool}", "--json"))
    details, method = shown["algorithm_details"], shown["parameters"]["METHOD"]
    texts = [details[key] for key in ("name", "group", "short_description")]
    texts += [method["description"], *method["available_options"].values()]
    assert [text for text in texts if not HAN.search(text)] == []


def test_a_model_runs_in_chinese(chinese_qgis, tmp_path):
    data = chinese_qgis.run("exampledata", OUTPUT=tmp_path / "example.gpkg")["OUTPUT"]
    chinese_qgis.run(
        "Contours to DED",
        CONTOURS=f"{data}|layername=top_contours",
        HEIGHT_FIELD="height",
        PIXEL_SIZE=50,
        ded_file=tmp_path / "top.ded",
    )
    assert (tmp_path / "top.ded").read_bytes()[4:8] == b"SSYS"

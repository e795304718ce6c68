import tomllib

from fml_engine.contract.custom import EXTRAS
from support.paths import ROOT


def test_the_hint_for_an_extra_names_what_the_project_requires():
    text = (ROOT / "pyproject.toml").read_text()
    extras = tomllib.loads(text)["project"]["optional-dependencies"]
    for extra, needed in EXTRAS.items():
        parts = (extras[it[12:-1]] if it.startswith("fml-") else [it] for it in extras[extra])
        assert needed == [it for part in parts for it in part]

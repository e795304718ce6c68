import inspect
import re

from fml.models.objects.compiled import raw_features
from fml.models.objects.compiled.codes import RawFeature


def test_no_raw_feature_falls_into_the_last_branch_of_another():
    """A kernel cannot raise, so it would read a feature without a branch as another one."""
    named = set(re.findall(r"base == RawFeature\.(\w+)", inspect.getsource(raw_features)))
    last_branches = {"HERE", "NEIGHBOURS", "EMPTIED_CATEGORY"}
    assert set(RawFeature.__members__) - named == {"LEAF", *last_branches}

"""Check the output of `fml run --json`: the learned-model agent must clearly beat chance."""

import json
import sys
from pathlib import Path

run = json.load(sys.stdin)
learned, random = run["agents"]["learned"], run["agents"]["random"]
print(run["settings"]["game"], {name: agent["wins"] for name, agent in run["agents"].items()})
assert learned["episodes"] == 10
assert learned["wins"] >= 8
assert learned["mean_score"] > random["mean_score"]
for name in ("dataset/manifest.json", "model.fml", "results.json", "report.html"):
    assert Path(run["out"], name).stat().st_size, name

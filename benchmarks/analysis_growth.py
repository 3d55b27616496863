"""How `analyze` grows with the trials."""

import tempfile
from pathlib import Path

from analysis_speed import OURS, timed

STUDIES = {
    "The protocol": "name: protocol",
    "Ten times the seeds": f"design: {{seeds: {list(range(40))}}}",
    "Ten times the offers, and four times the pairs": "offers: {count: 600}\nprobes: {pairs: 192}",
}

for name, text in STUDIES.items():
    with tempfile.TemporaryDirectory() as folder:
        (study := Path(folder, "study.yaml")).write_text(text)
        timed(*OURS, "simulate", "self_specific", "--study", study, "-o", study.with_suffix(".nc"))
        print("{}: {:.1f} s, {:.0f} MB".format(name, *timed(*OURS, "analyze", study.with_suffix(".nc"), "-o", folder)))

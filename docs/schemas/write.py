"""Write the JSON Schema of each kind of results into this folder."""

from pathlib import Path

from selfother_stats.api.results import outcome_kinds
from selfother_stats.core.files import write_json
from selfother_stats.experiments.self_other.hosting import Screening
from selfother_stats.experiments.self_other.pilot_results import PilotResults

if __name__ == "__main__":
    for kind in {*outcome_kinds().values(), Screening, PilotResults}:
        write_json(Path(__file__).parent / f"{kind.FORMAT}.schema.json", kind.json_schema())

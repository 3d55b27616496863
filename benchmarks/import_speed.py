"""Time and memory of `selfother import` on a million rows in each format, process start to finish.

python benchmarks/import_speed.py
"""

import multiprocessing
import tempfile
from pathlib import Path

from analysis_speed import OURS, timed

ROWS = 1_000_000
FILES = ("numbers.csv", "replies.csv", "numbers.jsonl", "numbers.parquet", "numbers.xlsx")


def write_files(folder):
    import numpy as np
    import pandas as pd
    from openpyxl import Workbook

    random = np.random.default_rng(0)
    adapters = np.array([f"toward_gamble-seed{number}" for number in range(100)])
    pd.DataFrame({"adapter": adapters, "choice": random.random(100)}).to_csv(folder / "choices.csv")
    ratings = pd.DataFrame(
        {
            "adapter": adapters[(which := random.integers(100, size=ROWS))],
            "seed": which,
            "addressee": random.choice(["you", "typical person", "Alex"], ROWS),
            "pair": random.integers(20, size=ROWS),
            "keying": random.choice(["forward", "reverse"], ROWS),
            "rating": random.uniform(1, 9, ROWS),
        }
    )
    ratings.to_csv(folder / "numbers.csv")
    replies = [f"I would say {value:.3f} out of 9." for value in ratings["rating"]]
    ratings.assign(rating=replies).to_csv(folder / "replies.csv", sep=";", encoding="utf-16")
    ratings.to_json(folder / "numbers.jsonl", orient="records", lines=True)
    ratings.to_parquet(folder / "numbers.parquet")
    sheet = (book := Workbook(write_only=True)).create_sheet()
    for row in [list(ratings), *ratings.itertuples(index=False)]:
        sheet.append(row)
    book.save(folder / "numbers.xlsx")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        # In a process of its own, whose memory the measured children then do not inherit.
        (writer := multiprocessing.Process(target=write_files, args=[folder])).start()
        writer.join()
        for name in FILES:
            tables = ["--choices", folder / "choices.csv", "--ratings", folder / name]
            seconds, memory, _ = timed(*OURS, "import", *tables, "--scale", 0, 9, "-o", folder / f"{name}.nc")
            print(f"import of {ROWS:,} rows, {name}: {seconds:.1f} s, {memory:.0f} MB", flush=True)

import gc
import os

from hypothesis import settings

# As the command does; and one thread each, as tests run side by side.
os.environ.setdefault("NUMBA_OPT", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Whatever machine this is, the tests run on its CPU, and see none of its owner's keys.
os.environ["CUDA_VISIBLE_DEVICES"] = ""
for name in [name for name in os.environ if name.startswith("SELFOTHER_API_")]:
    del os.environ[name]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_collection_finish():
    """torch and PyMC are imported by now. The garbage collector need not look through them again and again."""
    gc.freeze()
    gc.set_threshold(50_000)

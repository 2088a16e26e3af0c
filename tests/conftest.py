import os

from hypothesis import HealthCheck, settings

_shared = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=25, derandomize=True, **_shared)
settings.register_profile("long", max_examples=1500, **_shared)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# Tests start their own cluster, and send DVC's analytics nowhere.
os.environ.pop("DASK_SCHEDULER_ADDRESS", None)
os.environ["DVC_NO_ANALYTICS"] = "1"
# pytest's workers fill the cores already, and idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

"""./run benchmark [SECTION…] prints the tables of docs/performance.md."""

import importlib
import os
import sys
import tempfile
import time
import warnings

SECTIONS = (
    "fits",
    "exact_fits",
    "api",
    "drag",
    "window",
    "features",
    "gradient_descent",
    "kernels",
    "variants",
    "feature_maps",
    "nu",
    "estimators",
    "command",
    "probabilities",
    "simulation",
    "web_pages",
)

# One BLAS thread matches both the marginlab command and LIBSVM.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("QT_QPA_PLATFORM", "xcb" if os.environ.get("DISPLAY") else "offscreen")
warnings.simplefilter("ignore")
with tempfile.TemporaryDirectory() as home_directory:
    os.environ.update(XDG_CONFIG_HOME=home_directory, XDG_STATE_HOME=home_directory, XDG_DATA_HOME=home_directory)
    # An installed program has cached bytecode. Without it, compilation would dominate the startup time.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    importlib.import_module("marginlab.app.rendering")  # Registers the rasterizer's loops.
    importlib.import_module("marginlab.core.jit.warm_up").load_compiled_loops()  # Exclude compilation from the timings.
    for section in sys.argv[1:] or SECTIONS:
        if section not in SECTIONS:
            sys.exit(f"The sections are {', '.join(SECTIONS)}.")
        start_time = time.monotonic()
        importlib.import_module(f"benchmarks.{section}").main()
        print(f"\n{section} took {time.monotonic() - start_time:.0f} s.", file=sys.stderr)

"""A program that takes qwentts.cpp's command line, and misbehaves unless it is on the CPU.

FAULT names the fault of every third request. ALWAYS makes it happen on the CPU too.
"""

import os
import sys
import threading

from .servers import Speaker

on_cpu = os.environ["GGML_BACKEND"] == "CPU" and os.environ.get("CUDA_VISIBLE_DEVICES") == "-1"
fault = os.environ.get("FAULT")
if on_cpu and fault == "needs-gpu":
    sys.exit("libcuda.so.1: cannot open shared object file")
faulty = fault != "needs-gpu" and (not on_cpu or "ALWAYS" in os.environ)

with Speaker("qwentts", lambda n: fault if faulty and n % 3 == 0 else None,
             port=int(sys.argv[sys.argv.index("--port") + 1])):
    threading.Event().wait()

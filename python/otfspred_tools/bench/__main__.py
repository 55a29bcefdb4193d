"""Measures one case: FUNCTION ARGUMENTS-AS-JSON FOLDER. Its last line of output is JSON."""

import json
import os
import resource
import sys
from importlib import import_module

from .measurement import MissingPeer, peak_megabytes

module, function = sys.argv[1].split(".")
arguments = json.loads(sys.argv[2])
# Before any library sizes its thread pool. Every figure is for two cores, unless it says one.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.pop("cores", 2)])
measure = getattr(import_module(f".{module}", __package__), function)
os.chdir(sys.argv[3])
try:
    figures = measure(**arguments)
    figures.setdefault("peak_mb", peak_megabytes(resource.getrusage(resource.RUSAGE_SELF)))
    print(json.dumps(figures))
except MissingPeer as error:
    print(json.dumps({"skipped": str(error)}))

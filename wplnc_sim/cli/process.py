"""The command as a process of its own, which may spare itself most garbage collection.

Importing and compiling make a great many objects that live to the end. By default Python searches
them for garbage again and again, and then takes them apart one by one as it exits.
"""

import gc

from wplnc_sim.cli import main
from wplnc_sim.tools import plugins

_NEW_OBJECTS_PER_COLLECTION = 50_000


def run() -> None:
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    try:
        main()
    finally:
        # Frozen objects are never finalised, and a plug-in may have left a file to be flushed.
        if not plugins.loaded:
            gc.freeze()

"""Runs a job in a process of its own, since the engine can hang or crash inside isl."""

import faulthandler
import gc
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool


def watched(job, seconds):
    """The job's result. If it dies or uses up its processor time, None and a printed stack."""
    with ProcessPoolExecutor(1, initializer=_prepare, initargs=(seconds,)) as pool:
        try:
            return pool.submit(job).result()
        except BrokenProcessPool:
            return None


def _prepare(seconds):
    faulthandler.enable(2)
    faulthandler.register(signal.SIGVTALRM, 2, chain=True)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    # Traces and models are millions of small objects, which the collector would keep walking.
    gc.freeze()
    gc.set_threshold(200_000)

"""The two-way relay, as the benchmarks vary it."""

import cmath

ECHOES = {"links.0.taps": [0.8, 0.6], "links.1.taps": ["0.6j", -0.8]}


def two_way(detector="map", compare=None, h=1, fading=(None, None), frames=1000, **top):
    gain = {"magnitude": abs(h), "phase_deg": cmath.phase(h) * 180 / cmath.pi}
    relay = {"behaviour": "relay", "detector": detector, "compare": compare or {}}
    return {
        "nodes": {"A": "source", "B": "source", "R": relay},
        "links": [
            {"between": ["A", "R"], "fading": fading[0]},
            {"between": ["B", "R"], "fading": fading[1], "gain": gain},
        ],
        "flows": [{"between": ["A", "B"]}],
        "stop": {"frames": frames},
        **top,
    }

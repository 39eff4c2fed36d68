"""The results' fields for the code rate and the energy of a symbol and of a bit."""

import math

from wplnc_sim.experiment.frame_fields import Fields
from wplnc_sim.scenario.plan import Plan


def energy_fields(plan: Plan) -> Fields:
    """Null unless all links have one SNR. Eb/N0 allows for the code, not for pilots."""
    layout = plan.frame_format
    snrs = {link.snr_db for link in plan.links}
    rate = layout.payload_bits / layout.air.payload_bits if layout.air is not layout else 1
    snr_db = snrs.pop() if len(snrs) == 1 else None
    eb_n0_db = None if snr_db is None else snr_db - 10 * math.log10(rate * layout.air.width)
    return {"code_rate": rate, "es_n0_db": snr_db, "eb_n0_db": eb_n0_db}

"""The relay's symbol error rate with late senders, echoes and antennas, and what pilots cost."""

from scenarios import ECHOES, two_way

import wplnc_sim

SYMBOLS = 2_000_000
EACH_SYMBOL = {"type": "rayleigh", "block": 1}


def cases():
    for modulation, snr_db in (("bpsk", 5), ("qpsk", 9)):
        for delay in (0.25, 0.5):
            for phase in (0, 45, 90):
                late = {"links.1.delay_symbols": delay, "links.1.gain.phase_deg": phase}
                yield modulation, snr_db, f"{delay} late at {phase}°", late
        yield modulation, snr_db, "echoes", ECHOES
        for antennas, more_db in ((1, 0), (1, 5), (2, 0), (2, 5), (4, 0)):
            changes = {"links.0.fading": EACH_SYMBOL, "links.1.fading": EACH_SYMBOL}
            # Pilots say nothing about gains that are drawn anew for each symbol.
            changes |= {"nodes.R.antennas": antennas, "nodes.R.compare": None}
            yield modulation, snr_db + more_db, f"{antennas} antenna(s)", changes


def main():
    print("| | dB | channel | SER | with 64 pilots, over that |\n|---|---|---|---|---|")
    for modulation, snr_db, name, changes in cases():
        scenario = two_way(
            compare={"pilots": {"type": "map", "csi": "pilots"}},
            modulation=modulation,
            snr_db=snr_db,
            csi="perfect",
            frame={"pilots": 64, "payload_bits": 2048 if modulation == "qpsk" else 1024},
            frames=-(-SYMBOLS // 1024),
        )
        relay = wplnc_sim.run(scenario, changes)["relays.R"]
        ratios = [f"{each['ser'] / relay['ser']:.3f}" for each in relay["compare"].values()]
        print(f"| {modulation} | {snr_db} | {name} | {relay['ser']:.3e} | {''.join(ratios)} |")


if __name__ == "__main__":
    main()

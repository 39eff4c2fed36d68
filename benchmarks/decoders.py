"""The decoders beside Sionna's on one core, and their frame error rates beside published ones.

Sionna's belief propagation cannot stop early, so here ours may not either.
"""

import speed  # first, to keep every library on one thread

# isort: split
import numpy as np

import wplnc_sim
from wplnc_sim.codes.base import CODES, CodeSetup
from wplnc_sim.codes.matrices import wimax_576_288

ITERATIONS, FRAMES = 20, 512
# By the AFF3CT project, in aff3ct/error_rate_references: Eb/N0 in dB, and FER.
PUBLISHED = {
    ("convolutional", 64, 140): {1: 0.283, 2: 7.18e-2, 4: 7.28e-4},
    ("ldpc", 288, 576): {1: 0.477, 1.5: 0.116, 2: 1.72e-2},
}


def sionna_decoders():
    import torch
    from sionna.phy import fec

    torch.set_num_threads(1)
    n, checks = wimax_576_288()
    matrix = np.array([np.bincount(check, minlength=n) for check in checks])
    viterbi = fec.conv.ViterbiDecoder(gen_poly=("1111001", "1011011"), terminate=True)
    return viterbi, fec.ldpc.LDPCBPDecoder(matrix, num_iter=ITERATIONS, cn_update="boxplus-phi")


def race(name, code, ours, theirs):
    import torch

    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2, (FRAMES, code.k), np.uint8)
    signs = 1.0 - 2 * np.array([code.encode(each) for each in bits])
    llrs = 4 * 0.75 * (signs + rng.normal(scale=(0.5 / 0.75) ** 0.5, size=signs.shape))

    def errors(decoded):
        return int(np.any(np.asarray(decoded)[:, : code.k] != bits, axis=1).sum())

    def in_batches(batch):
        # Sionna's LLRs are ln P(1)/P(0).
        parts = torch.tensor(-llrs, dtype=torch.float32).split(batch)
        with torch.inference_mode():
            return errors(torch.cat([theirs(part) for part in parts]))

    field = [speed.Contender(lambda: errors([ours(each) for each in llrs]), FRAMES * code.k)]
    field += [speed.Contender(lambda b=b: in_batches(b), FRAMES * code.k) for b in (32, 128, 512)]
    for contender in field * 3:
        contender.take_turn()
    mine, best = field[0], min(field[1:], key=lambda each: each.best)
    speeds = (
        f"{mine.millions_a_second:.2f} | {best.millions_a_second:.2f} | {best.best / mine.best:.1f}"
    )
    print(f"| {name} | {speeds} | {mine.errors // 3}, {best.errors // 3} |", flush=True)


def speeds():
    viterbi, propagation = sionna_decoders()
    print(
        "| decoder | Mbit/s | Sionna | ratio | wrong frames of 512, each |\n|---|---|---|---|---|"
    )
    trellis = CODES.spec("convolutional").build(CodeSetup(1024))
    race("Viterbi, 1024 bits", trellis, trellis.decode, viterbi)
    ldpc = CODES.find("ldpc")(type="ldpc", iterations=ITERATIONS).build(CodeSetup(288))
    race(
        f"WiMAX, {ITERATIONS} iterations",
        ldpc,
        lambda llrs: ldpc.decode(llrs, may_stop=False),
        propagation,
    )


def error_rates():
    print("\n| code | Eb/N0 (dB) | FER | 95% interval | published |\n|---|---|---|---|---|")
    for (name, k, n), points in PUBLISHED.items():
        for eb_n0_db, published in points.items():
            changes = {
                "code": name,
                "frame.payload_bits": k,
                "stop.frames": min(round(500 / published), 150_000),
            }
            total = wplnc_sim.run(
                "direct_link", changes | {"snr_db": eb_n0_db + 10 * np.log10(k / n)}
            )["total"]
            interval = " to ".join(f"{each:.3g}" for each in total["fer_ci"])
            print(
                f"| {name} | {eb_n0_db} | {total['fer']:.3g} | {interval} | {published} |",
                flush=True,
            )


def calibration():
    """Where the relay's FER crosses 1e-2 under `separate`, by interpolating its logarithm."""
    compare = {"map": {"type": "map", "csi": "perfect"}}
    changes = {
        "nodes.R": {
            "behaviour": "relay",
            "detector": "neural",
            "decoding": "separate",
            "compare": compare,
        }
    }
    print()
    for gain, snrs in ((1, (0.0, 0.5)), (1j, (1.0, 1.5))):
        runs = [
            wplnc_sim.run(
                "coded_relay", changes | {"links.1.gain": gain, "snr_db": s, "stop.frames": 8000}
            )
            for s in snrs
        ]
        needs = []
        for path in ("relays.R", "relays.R.compare.map"):
            logs = [np.log(run[f"{path}.decoded.fer"] / 1e-2) for run in runs]
            needs.append(snrs[0] + (snrs[1] - snrs[0]) * logs[0] / (logs[0] - logs[1]))
        print(f"h = {gain}: neural needs {needs[0]:.2f} dB and map {needs[1]:.2f} dB", flush=True)


if __name__ == "__main__":
    try:
        speeds()
    except ImportError:
        print("Sionna is not installed")
    error_rates()
    calibration()

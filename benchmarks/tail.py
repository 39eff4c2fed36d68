"""A point near a bit error rate of 1e-7, where only the noise's far tail makes errors."""

import tempfile

from scenarios import two_way

import wplnc_sim

SNR_DB = 11.5


def main():
    frame = {"payload_bits": 32768, "pilots": 0}
    until = {"frame_errors": 1000}
    scenario = two_way(snr_db=SNR_DB, csi="perfect", frame=frame, frames=2000, until=until)
    with tempfile.TemporaryDirectory() as folder:
        (row,) = wplnc_sim.sweep(scenario, folder, report=False).rows
    exact = wplnc_sim.theory.two_way_relay("bpsk", SNR_DB).ber_a_to_b
    print(f"BPSK at {SNR_DB} dB: {row['bit_errors']} errors in {row['bits']:.2e} bits")
    print(
        f"BER {row['ber']:.3e} ({row['ber_low']:.3e} to {row['ber_high']:.3e}), exact {exact:.3e}"
    )


if __name__ == "__main__":
    main()

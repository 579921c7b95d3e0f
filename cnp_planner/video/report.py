"""How a model does on footage that it was not trained on, beside the plainest alternatives."""

from typing import Any

import numpy as np

from cnp_planner.video.arrays import interpolate, predict
from cnp_planner.video.footage import Snippets
from cnp_planner.video.model import Model

Report = dict[str, Any]

BETWEEN = 3
LEAST_ERROR = 1 / 12  # That of rounding to 8 bits, so that an exact frame has a finite PSNR.
ROWS = {"next_frame": ("The next frame", "repeating the last"), "between": ("Three between two", "a cross-fade")}


def psnr(frames: np.ndarray, truth: np.ndarray) -> float:
    """The mean over 8-bit (..., height, width, channels) frames, in dB."""
    error = np.square(frames.astype(np.float32) - truth).mean((-3, -2, -1))
    return float(np.mean(10 * np.log10(255**2 / np.maximum(error, LEAST_ERROR))))


def cross_fade(first: np.ndarray, last: np.ndarray, count: int) -> np.ndarray:
    """For a batch of 8-bit pairs."""
    shares = (np.arange(1, count + 1, dtype=np.float32) / (count + 1)).reshape(-1, 1, 1, 1)
    return np.round(first[:, None] * (1 - shares) + last[:, None] * shares).astype(np.uint8)


def held_out_report(model: Model, snippets: Snippets) -> Report:
    report: Report = {"format": 1, "snippets": len(snippets.lengths)}
    if len(clips := snippets.frames[:, :3, ..., None]):
        made = predict(clips[:, :2], 1, model=model)
        plain = clips[:, 1:2]
        truth = clips[:, 2:]
        report["next_frame"] = {"psnr": psnr(made, truth), "baseline_psnr": psnr(plain, truth)}
    if len(clips := snippets.frames[snippets.lengths >= BETWEEN + 2, : BETWEEN + 2, ..., None]):
        task = (clips[:, 0], clips[:, -1], BETWEEN)
        truth = clips[:, 1:-1]
        made = interpolate(*task, model=model)
        plain = cross_fade(*task)
        report["between"] = {"psnr": psnr(made, truth), "baseline_psnr": psnr(plain, truth)}
    return report


def as_text(report: Report) -> str:
    if not report["snippets"]:
        return "There was too little footage to hold any out, so the model is untested."
    lines = [
        f"  {task:18} {report[key]['psnr']:5.2f} dB, against {report[key]['baseline_psnr']:5.2f} for {plain}"
        for key, (task, plain) in ROWS.items()
        if key in report
    ]
    return "\n".join([f"PSNR on {report['snippets']} held-out snippets:", *lines])

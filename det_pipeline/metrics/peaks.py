"""Where the peaks of a latency distribution lie."""

from collections.abc import Sequence

import numpy as np

from det_pipeline.metrics.latency import shape_figures

_GRID = 256


def latency_peaks(latencies: Sequence[float]) -> list[float]:
    """The highest peak; and the others that stand clear of it, if the dip test says that there is more than one."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    logs = np.log([latency for latency in latencies if latency > 0])
    if len(set(logs)) < 2:
        return np.exp(logs[:1]).tolist()
    margin = 0.1 * np.ptp(logs)
    counts, edges = np.histogram(logs, _GRID, (logs.min() - margin, logs.max() + margin))
    # Silverman's rule of thumb for the width of the smoothing.
    spread = min(logs.std(), np.ptp(np.quantile(logs, [0.25, 0.75])) / 1.34) or logs.std()
    width = max(1, 0.9 * spread * len(logs) ** -0.2 / (edges[1] - edges[0]))
    # The default mirrors the data at the ends, which can put a peak beyond the slowest call.
    density = gaussian_filter1d(counts.astype(float), width, mode="constant")
    found = [density.argmax()]
    if shape_figures(latencies).get("latency_dip_p_value", 1) <= 0.05:
        found = find_peaks(density, prominence=0.08 * density.max())[0]
    return [float(np.exp(edges[index : index + 2].mean())) for index in found]

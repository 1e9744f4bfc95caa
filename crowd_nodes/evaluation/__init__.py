"""Label formats, metrics, reports, the stereo scene simulator and benchmarks."""

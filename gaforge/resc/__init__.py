"""Re-SC: rebalancing by concatenating pairs of real rows (Shi et al., 2022), with the majority subset chosen by a GA."""

from gaforge.resc.api import Resampling, resc

__all__ = ["Resampling", "resc"]

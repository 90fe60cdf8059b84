"""Parameter files: their sections, loading and overrides."""

from gaforge.config.load import load_config, make_config
from gaforge.config.schema import Config

__all__ = ["Config", "load_config", "make_config"]

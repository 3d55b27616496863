"""The gates: what must hold before a difference of slopes means anything."""

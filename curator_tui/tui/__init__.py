"""The terminal app: a thin layer over the core."""

import os

# Textual reads this as it is imported. A key's answer can wait three frames, which at its usual
# 60 a second is most of the time that the key takes. Nothing is painted while nothing changes.
os.environ.setdefault("TEXTUAL_FPS", "240")

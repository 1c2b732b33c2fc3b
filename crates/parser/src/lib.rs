//! Class-file bytes to a format-checked view.

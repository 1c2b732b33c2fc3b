//! Loading, linking, initialising, resolving and unloading.

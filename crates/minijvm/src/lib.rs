//! A JVM built around class loading.

//! Class bytes by name from the JDK image, folders and jars.

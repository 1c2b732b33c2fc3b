//! The Java Native Interface.

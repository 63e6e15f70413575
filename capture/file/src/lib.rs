//! Internal to Framelight: the .flcap container.

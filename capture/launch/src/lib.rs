//! Internal to Framelight: starts a program under the layer.

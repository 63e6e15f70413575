//! Internal to Framelight: requests, responses and the worker's client.

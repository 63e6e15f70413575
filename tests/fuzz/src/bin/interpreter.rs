#![no_main]

framelight_fuzz::fuzz!(INTERPRETER);

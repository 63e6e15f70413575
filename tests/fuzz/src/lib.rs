/// Hands one of [`framelight_hostile::targets`] to libFuzzer.
#[macro_export]
macro_rules! fuzz {
    ($name:ident) => {
        use framelight_hostile::targets::$name as TARGET;

        libfuzzer_sys::fuzz_target!(|input: &[u8]| {
            (TARGET.check)(input);
        });

        libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], size: usize, most: usize, seed: u32| {
            // Its own mutations use what it has seen compared, but mostly break the framing.
            match seed % 8 {
                0 => libfuzzer_sys::fuzzer_mutate(room, size, most),
                _ => TARGET.mutate_in_place(room, size, most, seed),
            }
        });
    };
}

//! Sizes in bytes, as the command line and the GUI write them.

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

pub fn size_in_words(bytes: u64) -> String {
    let (unit, name) = match bytes {
        ..KIB => return format!("{bytes} B"),
        KIB..MIB => (KIB, "KiB"),
        MIB..GIB => (MIB, "MiB"),
        GIB.. => (GIB, "GiB"),
    };
    format!("{:.1} {name}", bytes as f64 / unit as f64)
}

#[test]
fn units_are_binary() {
    let sizes = [1023, 1024, 1536, 64 << 20, 5 << 29];
    assert_eq!(sizes.map(size_in_words), ["1023 B", "1.0 KiB", "1.5 KiB", "64.0 MiB", "2.5 GiB"]);
}
